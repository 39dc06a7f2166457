# Nothing that compares a hypothesis with its list.
exclude: [nbest, posterior, "decoder.*.lead", wordnet_similarity, wordnet_top_senses, mean_wordnet_similarity]
