# @package features
# WordNet's three need features.wordnet=true.
names: ["wordnet_*", unmatched_mark, occurrences]
