# Sequence models, with and without word vectors, and trees (the extra `trees`), averaged.
defaults:
  - sequence@members.sequence
  - sequence@members.embedded
  - trees@members.trees
  - _self_

_target_: cemt.models.ensemble.Ensemble
members:
  embedded:
    embedding: 16
    ignore: ["*_prior"] # without the word priors, it makes other errors than the rest
seeds:
  sequence: 2
  embedded: 1
  trees: 1
