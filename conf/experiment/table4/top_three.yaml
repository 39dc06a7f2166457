# @package features
names: [any_posterior, source_posterior, model1]
