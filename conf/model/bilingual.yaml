# It reads the piece vectors of features.encoder; preset=multilingual sets that up.
_target_: cemt.models.bilingual.Bilingual
hidden: 128
projection: 64 # the size that a piece's vectors are reduced to
depth: 3
dropout: 0.15
learning_rate: 0.001
weight_decay: 0.1
auxiliary: 0.5 # the weight in the loss of each score in sentence.auxiliary
tied: 0.5 # the weight of how closely the sentence's log-odds follow each of those scores
paragraph_norm: 2 # a paragraph is judged by its pairs of sentences, under this norm; null reads it whole
adaptation: 0.1 # with init, the learning rate is this share of learning_rate
