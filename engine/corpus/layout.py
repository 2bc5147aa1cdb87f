"""How the lines of a file of trees group into records, and which blank lines are failed parses."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from engine.core.files import SPACE
from engine.corpus.brackets import compute_bracket_balance

TREE_PREFIX = r"(?:<(?!tree\s)[^<>]*>|-?(?:\d[\d.eE+-]*|Infinity))?\s*"
"""Berkeley and Egret may put a score before a tree, and BLLIP an <id>."""

match_tree_prefix = re.compile(rf"\s*{TREE_PREFIX}(?=\()", re.ASCII).match
is_markup = re.compile(r"<(?!/?tree\b)/?[A-Za-z][^<>]*>(.*>)?$|\*x\*|;;|%%").match
"""Matches a stripped line of a treebank's SGML, its copyright notice or its comments."""

_EMPTY_SENTENCE = re.compile(r"<S\b[^<>]*>\s*</S>").fullmatch
_PENN_ROOT = re.compile(r"\(\s*\(").match


class Record(NamedTuple):
    line: int
    text: str


class Layout(NamedTuple):
    records: list[Record]
    """A record with no text is a failed parse."""
    ambiguous_line: int | None = None
    """A blank line that was read as a separator, and could also be a failed parse."""
    is_last_complete: bool = True


class _TreeLines(NamedTuple):
    first_line: int
    texts: list[str]
    blank_lines_before: list[int]


def join_conllu_lines(lines: Sequence[str]) -> Layout:
    """Return a record for each block of `lines` that holds more than comments."""
    records = [Record(number, line.strip(SPACE)) for number, line in enumerate(lines, 1)]
    blocks = [list(block) for text, block in groupby(records, lambda r: bool(r.text)) if text]
    sentences = [block for block in blocks if not block[-1].text.startswith("#")]
    return Layout(
        [Record(block[0].line, "\n".join(record.text for record in block)) for block in sentences],
        is_last_complete=not sentences or sentences[-1][-1].line < len(lines),
    )


def join_tree_lines(lines: Sequence[str]) -> Layout:
    """Return a record for each bracketed or XML tree in `lines`, and for each failed parse.

    >>> join_tree_lines(["(S", "  (N a))", "(S (N b))", "", "(S (N c))"]).records[2]
    Record(line=4, text='')
    """
    trees: list[_TreeLines] = []
    blank_lines: list[int] = []
    depth, markup = 0, ""
    for number, line in enumerate(lines, 1):
        if not (text := line.strip(SPACE)):
            blank_lines += [] if markup else [number]  # Beside markup it is only spacing.
            continue
        if text[0] != "(" and is_markup(text) and ")" not in text.rpartition("<")[0][-2:]:
            if _EMPTY_SENTENCE(text) or (text == "</S>" and _EMPTY_SENTENCE(markup + text)):
                trees.append(_TreeLines(number, [""], []))
            markup, blank_lines = text, []
            continue
        markup = ""
        text = text.removesuffix("</S>").rstrip(SPACE)
        # A line that opens a bracket in the margin starts a tree, even after an unclosed one.
        if depth > 0 and line.startswith((*SPACE, ")", "</")):
            trees[-1].texts.append(text)
        else:
            trees.append(_TreeLines(number, [text], blank_lines))
            depth = 0
        blank_lines = []
        is_xml = text.startswith(("<tree ", "</tree>"))
        depth += (
            text.count("<tree ") - text.count("</tree>")
            if is_xml
            else compute_bracket_balance(text)
        )
    records = [Record(tree.first_line, " ".join(tree.texts)) for tree in trees]
    if _has_separators(trees):
        return Layout(records, _find_extra_blank_line(trees), depth <= 0)
    blank_lines += [number for tree in trees for number in tree.blank_lines_before]
    return Layout(sorted(records + [Record(n, "") for n in blank_lines]), None, depth <= 0)


def _has_separators(trees: Sequence[_TreeLines]) -> bool:
    """Return whether blank lines only separate `trees`, as a pretty-printer writes them."""
    multiline_count = sum(len(tree.texts) > 1 for tree in trees)
    is_each_separated = all(tree.blank_lines_before for tree in trees[1:])
    return 2 * multiline_count > len(trees) or (multiline_count > 0 and is_each_separated)


def _find_extra_blank_line(trees: Sequence[_TreeLines]) -> int | None:
    if _PENN_ROOT(trees[0].texts[0]):  # The Penn Treebank's files each start with a blank line.
        return None
    usual_count = min((len(tree.blank_lines_before) for tree in trees[1:]), default=1)
    extra_lines = (number for tree in trees for number in tree.blank_lines_before[usual_count:])
    return next(extra_lines, None)
