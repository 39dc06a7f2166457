"""The ``cemt`` command, one file a verb."""
