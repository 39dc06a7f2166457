"""Records from a Hugging Face model."""
