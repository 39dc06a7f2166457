# Sequence models and trees (the extra `trees`), averaged.
defaults:
  - sequence@members.sequence
  - trees@members.trees
  - _self_

_target_: cemt.models.ensemble.Ensemble
seeds:
  sequence: 2
  trees: 1
