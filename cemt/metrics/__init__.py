"""Metrics as functions on lists, arrays or tensors of shape [n] or [n, 1]. Each is None where it is undefined."""

from cemt.metrics.counts import cer, mcc
from cemt.metrics.probability import brier, calibration_error, nce
from cemt.metrics.ranking import average_precision, iroc
from cemt.metrics.regression import mae, pearson, rmse, spearman
from cemt.metrics.spans import span_f1, span_precision, span_recall

__all__ = [
    "average_precision",
    "brier",
    "calibration_error",
    "cer",
    "iroc",
    "mae",
    "mcc",
    "nce",
    "pearson",
    "rmse",
    "span_f1",
    "span_precision",
    "span_recall",
    "spearman",
]
