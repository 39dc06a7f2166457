# Nothing that compares a hypothesis with its list.
exclude: [list]
