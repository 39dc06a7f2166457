# @package features
names: [source_posterior]
