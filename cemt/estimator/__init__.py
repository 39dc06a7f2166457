"""The trained whole: score, save, load."""
