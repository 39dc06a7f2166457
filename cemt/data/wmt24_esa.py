# MOVED
from cemt.data.wmt import WMT24_ESA

PAIRS, splits = WMT24_ESA.pairs, WMT24_ESA.splits
