# @package _global_
defaults:
  - override /features: bi
