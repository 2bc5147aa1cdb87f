"""Minimum error rate training (Och 2003), on lists of translations with their features."""

from engine.tune.bleu import References, compute_bleu
from engine.tune.mert import Pool, line_search, maximize_score
from engine.tune.metrics import METRICS, Metric

__all__ = [
    "METRICS",
    "Metric",
    "Pool",
    "References",
    "compute_bleu",
    "line_search",
    "maximize_score",
]
