"""Readers, one file a format, all yielding the same records; named data sets."""
