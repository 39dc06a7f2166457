# @package features
# A list without scores has relative frequencies, but no posteriors.
names: [source_frequency]
