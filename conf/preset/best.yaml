# @package _global_
# The most accurate configuration without a pretrained model.
defaults:
  - override /model: mixture
