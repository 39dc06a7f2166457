_target_: cemt.models.naive_bayes.NaiveBayes
bins: 20
discount: 0.5
word_prior: true # for words, P(c|w) in place of P(c)
