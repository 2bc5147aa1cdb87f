"""Transformations of trees and rules, and what they cost."""

from engine.transform.costs import bitext_exponents, cost_of
from engine.transform.permutations import (
    Bracketing,
    blocking_children,
    bracket,
    factorize,
    parse_bracketing,
)
from engine.transform.rules import binarize, split_rule
from engine.transform.schemes import SCHEMES
from engine.transform.trees import binarize_tree

__all__ = [
    "SCHEMES",
    "Bracketing",
    "binarize",
    "binarize_tree",
    "bitext_exponents",
    "blocking_children",
    "bracket",
    "cost_of",
    "factorize",
    "parse_bracketing",
    "split_rule",
]
