_target_: cemt.models.sequence.Sequence
hidden: 48
embedding: 0 # the width of a learned vector for each word
ignore: [] # word features that it is not shown, by name or pattern
dropout: 0.2
learning_rate: 0.003
weight_decay: 0.1
