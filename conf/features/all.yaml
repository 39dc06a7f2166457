# Every feature that the data allows.
groups: []
