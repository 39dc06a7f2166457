groups: [Base]
