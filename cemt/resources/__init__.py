"""What features consult: Model 1, language models, priors, WordNet, an encoder."""
