_target_: cemt.models.mlp.MLP
hidden: 20 # a width, or a list of widths; 0 is linear
dropout: 0.1
learning_rate: 0.003
weight_decay: null # null: 2 for sentences, 0.3 for words
