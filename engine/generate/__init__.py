"""Sentence pairs from a grammar alone: sampled, listed best first, or derived manually."""

from engine.generate.checks import find_flaws
from engine.generate.generator import Generator, Limits, Pair

__all__ = ["Generator", "Limits", "Pair", "find_flaws"]
