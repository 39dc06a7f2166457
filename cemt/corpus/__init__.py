"""Records, their tokens, and chunks of them as flat arrays."""
