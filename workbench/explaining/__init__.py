"""Explains why the decoder outputs one translation and not another."""

from workbench.explaining.verdicts import VERDICTS, Explanation, compute_verdict, explain

__all__ = ["VERDICTS", "Explanation", "compute_verdict", "explain"]
