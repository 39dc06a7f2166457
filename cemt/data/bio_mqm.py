# MOVED
from cemt.data.mqm import BIO_MQM

PAIRS, splits = BIO_MQM.pairs, BIO_MQM.splits
