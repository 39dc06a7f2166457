"""Models, outside scores and baselines, compared with human scores on one test set."""
