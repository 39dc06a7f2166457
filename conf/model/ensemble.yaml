defaults:
  - mlp@members.mlp
  - _self_

_target_: cemt.models.ensemble.Ensemble
seeds: 5
