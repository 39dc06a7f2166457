"""The encoder now stands in cemt.encoders."""

from cemt.encoders.cached import CachedEncoder as Encoder

__all__ = ["Encoder"]
