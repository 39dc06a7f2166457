# @package features
names: [phrase_pair, by_rule]
