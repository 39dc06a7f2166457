_target_: cemt.models.sequence.Sequence
hidden: 48
embedding: 16
dropout: 0.2
learning_rate: 0.003
weight_decay: 0.1
