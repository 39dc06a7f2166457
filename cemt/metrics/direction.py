"""Whether more of a human score is better."""

import numpy as np

from cemt.metrics.ranking import iroc

_ENOUGH = 20  # rows, for `kept` to tell the direction
_OPPOSED = 0.1  # an IROC below this


def is_penalty(name: str, values: np.ndarray, kept: np.ndarray | None) -> bool:
    """Lower is better for HTER, and for a score that is plainly lower where translations are kept, as MQM may be."""
    agreement = None if kept is None or len(kept) < _ENOUGH else iroc(kept, values)
    return name.lower() == "hter" or (agreement is not None and agreement < _OPPOSED)
