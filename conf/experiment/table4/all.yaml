# @package features
# The paper's 17, as far as the data allows them.
names: [
  phrase_pair, by_rule, model1,
  any_frequency, any_rank, any_posterior,
  source_frequency, source_rank, source_posterior,
  target_frequency, target_rank, target_posterior,
  "wordnet_*", unmatched_mark, occurrences,
]
