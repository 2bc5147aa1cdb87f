"""Unsupervised alignment, ITG training, and PCFG estimation from a corpus."""

from engine.learn.pcfg import learn_pcfg

__all__ = ["learn_pcfg"]
