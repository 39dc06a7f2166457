# @package _global_
# The same, with features from a frozen multilingual encoder.
defaults:
  - override /features: encoder
  - override /model: mixture
