"""An LLM's second opinion: the prompt, the server, the stored replies, and the errors that a reply marks."""
