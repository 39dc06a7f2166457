"""Features, one file a family. To add one, subclass `Feature`; docs/extending.md shows how."""

from cemt.features.feature import Context, Feature

__all__ = ["Context", "Feature"]
