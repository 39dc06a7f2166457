"""From scores to decisions: cuts, triage, reranking, explanations."""
