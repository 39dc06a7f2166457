groups: [BD]
