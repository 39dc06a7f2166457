"""What "correct" means, for sentences and for words."""
