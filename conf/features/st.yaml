groups: [ST]
