_target_: cemt.models.mlp.MLP
hidden: 20 # a width, or a list of widths; 0 is linear in the scaled features
dropout: 0.1
learning_rate: null # null: 0.003 for sentences, 0.01 for words
weight_decay: null # null: 2 for sentences, 0.1 for words
squash: true # compress each feature's tails; false only standardises it
