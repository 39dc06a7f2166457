# @package features
names: [any_posterior]
