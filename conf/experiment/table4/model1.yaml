# @package features
names: [model1]
