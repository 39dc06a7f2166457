# A logistic regression over the ranks of outside scores; preset=judges chooses it, with its features.
_target_: cemt.models.judges.Judges
penalty: 8.0
