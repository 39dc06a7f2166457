# @package features
# Naive Bayes has the word's own prior in every row; here it has nothing else.
names: [word_prior]
