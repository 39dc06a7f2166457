# @package _global_
# The layer over outside scores: the `features` of each hypothesis, of any scale and direction, some perhaps missing.
defaults:
  - override /model: judges
  - override /sentence: kept
  - override /word: none

features:
  families: [judges]
  names: [length]
calibration: none # the regression is calibrated on all of train, and a dev of a few dozen rows would only add noise
detector: none # the scorers have read the text, and a few hundred rows are too few to set its limits
