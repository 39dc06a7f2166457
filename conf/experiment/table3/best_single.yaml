# @package _global_
# No confidence layer: the feature that is best on dev. This job also ranks every single feature.
sentence:
  model:
    _target_: cemt.models.raw.Raw
rank_features: true
