"""Pretrained encoders: one interface from piece ids to hidden states, and its implementations."""
