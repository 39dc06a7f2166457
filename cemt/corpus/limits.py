"""Sizes past which input is refused. They lie far above real use, and bound the work that is quadratic."""

MAX_WORDS = 2_000  # in one source, hypothesis or reference
MAX_HYPOTHESES = 10_000  # in one list
MAX_LINE_BYTES = 64 * 2**20
