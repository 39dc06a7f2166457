# @package features
names: [target_posterior]
