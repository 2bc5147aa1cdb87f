"""The virtual symbols that binarization adds. In any dialect, only their names identify them.

    V·7                     a part of some rules, with exactly one rule of its own and no weight
    T·NP{*PP{IN{*}*}}/      the inner nodes of a rule's source and target, with * for each leaf

A rule with trees becomes `NP -> [T·…]`, and a flat rule under that T which has its features. A side
that has no tree contributes its head to the name, unless the other side starts with that label.
"""

import re
from urllib.parse import unquote

PART, FRAGMENT = "V·", "T·"
OPENS, CLOSES, LEAF, BETWEEN_SIDES = "{}*/"

VIRTUAL_ROW, WRAPPER_ROW = -1, -2
"""Sentinels for an original rule's row: for the rule of a V, and for the rule above a T."""

_ESCAPES = {ord(character): f"%{ord(character):X}" for character in "{}*/%"}
_find_brackets = re.compile(r"[^{}*]+\{|[}*]").findall


def is_virtual(label: str) -> bool:
    return label.startswith((PART, FRAGMENT))


def escape_label(label: str) -> str:
    return label.translate(_ESCAPES)


def parse_brackets(name: str) -> list[list[str]]:
    """Return each side's items in the T symbol `name`: a label followed by OPENS, CLOSES or LEAF.

    >>> parse_brackets("T·NP{*IN{*}}/X")
    [['NP{', '*', 'IN{', '*', '}', '}'], []]
    """
    source, _, target = name.removeprefix(FRAGMENT).partition(BETWEEN_SIDES)
    return [_find_brackets(source), _find_brackets(target)]


def parse_bracket_label(opening_bracket: str) -> str:
    return unquote(opening_bracket.removesuffix(OPENS))
