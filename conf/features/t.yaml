groups: [T]
