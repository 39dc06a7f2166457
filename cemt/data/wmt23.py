# MOVED
from cemt.data.wmt import WMT23

PAIRS, splits = WMT23.pairs, WMT23.splits
