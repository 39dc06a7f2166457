# @package _global_
defaults:
  - override /features: no_nbest
