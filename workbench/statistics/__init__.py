"""Counts and costs of a grammar's rules and of permutations."""

from workbench.statistics.grammar_statistics import Statistics, statistics

__all__ = ["Statistics", "statistics"]
