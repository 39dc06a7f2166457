groups: [S]
