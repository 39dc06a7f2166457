"""Pretrained encoders: one interface from piece ids to hidden states, and its implementations."""

from cemt.encoders.collator import Pairs
from cemt.encoders.tuned import TunedEncoder

__all__ = ["Pairs", "TunedEncoder"]
