"""Counts and word sequences as they appear in messages."""

from collections.abc import Sequence


def format_count(number: float, noun: str) -> str:
    return f"{number:,.10g} {noun}{'s' * int(number != 1)}"


def abbreviate_words(words: Sequence[str]) -> str:
    return " ".join(words if len(words) <= 6 else (*words[:3], "…", *words[-2:]))
