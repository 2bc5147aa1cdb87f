"""Parses one bracketed tree, in the format of the Penn Treebank and the common parsers."""

from __future__ import annotations

import re
import sys
from collections.abc import Container

import cython

from engine.corpus.tree import Tree

_match_failed_parse = re.compile(r"\(\s*(?:[^\s()]+\s*)?(?:\(\s*\)\s*)?\)\s*", re.ASCII).fullmatch
# The function tags of the English and Chinese Penn treebanks. Other hyphens are part of a label.
_FUNCTION_TAGS = (
    "ADV|APP|BNF|CLF|CLR|CND|DIR|DTV|EXT|FOC|HLN|IJ|IMP|IO|LGS|LOC|MNR|NOM|OBJ|PN|PRD|PRP|PUT|Q|"
    "SBJ|SHORT|TMP|TPC|TTL|VOC|WH"
)
_replace_function_tags = re.compile(rf"(?<=[A-Z])(?:-(?:{_FUNCTION_TAGS})|[-=]\d+)+$").sub
# Old parsers leave a bracket in the sentence unescaped, and may tag it with itself.
_RAW_BRACKET = re.compile(r"\(([^\s()]+|[()])\s+([()])\)", re.ASCII)
_TRACE = "-NONE-"
# Placeholders for escaped brackets. They are lone surrogates, which no valid text contains.
_ESCAPED_LEFT, _ESCAPED_RIGHT = chr(0xD800), chr(0xD801)
_UNESCAPE = str.maketrans({_ESCAPED_LEFT: "(", _ESCAPED_RIGHT: ")"})


def parse_brackets(text: str, whole_labels: Container[str] = ()) -> Tree | None:
    """Return the tree in `text`, which starts with a bracket, or None if it marks a failed parse.

    Traces are removed, with the nodes that become empty. Function tags and indices are removed from
    every label that is not in `whole_labels`. A malformed tree raises `ValueError`.
    """
    if _match_failed_parse(text):
        return None
    # A backslash before a closing bracket may also be a whole word, as in (SYM \).
    if "\\(" not in text:
        try:
            return _parse_nodes(text, whole_labels)
        except ValueError:
            if "\\)" not in text:
                raise
    tree = _parse_nodes(
        text.replace("\\(", _ESCAPED_LEFT).replace("\\)", _ESCAPED_RIGHT), whole_labels
    )
    return tree and Tree(tuple([label.translate(_UNESCAPE) for label in tree.labels]), tree.ends)


def _parse_nodes(text: str, whole_labels: Container[str]) -> Tree | None:
    labels: list[str] = []
    ends: list[int] = []
    open_nodes: list[int] = []
    position: cython.Py_ssize_t = 0
    while (position := _skip_space(text, position)) < len(text):
        if position > 0 and not open_nodes:
            raise ValueError(f"found {text[position:][:20].rstrip()!r} after the end of the tree")
        if text[position] == ")":
            _close_node(open_nodes.pop(), labels, ends)
            position += 1
        elif text[position] != "(":
            end = _find_token_end(text, position)
            labels.append(sys.intern(text[position:end]))
            ends.append(len(labels))
            position = end
        elif _may_tag_bracket(text, position) and (match := _RAW_BRACKET.match(text, position)):
            labels.extend(match.groups())
            ends.extend([len(labels), len(labels)])
            position = match.end()
        else:
            start = _skip_space(text, position + 1)
            position = _find_token_end(text, start)
            if position == start and open_nodes:
                raise ValueError("a node inside this tree has no label")
            next_position = _skip_space(text, position)
            if next_position < len(text) and text[next_position] == ")":
                raise ValueError(f"the node ({text[start:position]}) has no children")
            open_nodes.append(len(labels))
            labels.append(normalize_label(text[start:position] or "ROOT", whole_labels))
            ends.append(0)
    if open_nodes:
        raise ValueError(f"the tree has unclosed brackets: {len(open_nodes)}")
    return Tree(tuple(labels), tuple(ends)) if labels else None


def compute_bracket_balance(text: str) -> int:
    """Return the number of nodes that `text` opens minus the number that it closes."""
    if "\\" in text:  # The second case could also be a backslash that ends two nodes.
        text = text.replace("\\(", "_").replace("\\))", "_)")
    if " ()" in text or " ))" in text:
        text = _RAW_BRACKET.sub("", text)
    return text.count("(") - text.count(")")


@cython.cfunc
def _close_node(node: cython.Py_ssize_t, labels: list[str], ends: list[int]) -> None:
    if labels[node] == _TRACE or len(labels) == node + 1:
        del labels[node:], ends[node:]
    else:
        ends[node] = len(labels)


@cython.ccall
def normalize_label(label: str, whole_labels: Container[str]) -> str:
    """Return `label` without its function tags and indices, unless it is in `whole_labels`."""
    if ("-" in label or "=" in label) and label not in whole_labels:
        label = _replace_function_tags("", label)
    return sys.intern(label)


@cython.cfunc
def _may_tag_bracket(text: str, start: cython.Py_ssize_t) -> cython.bint:
    """Return whether `_RAW_BRACKET` may match at `start`. This cheap test excludes most nodes."""
    word_start = _skip_space(text, _find_token_end(text, start + 2))
    return word_start + 1 < len(text) and text[word_start] in "()" and text[word_start + 1] == ")"


@cython.cfunc
def _skip_space(text: str, position: cython.Py_ssize_t) -> cython.Py_ssize_t:
    while position < len(text) and text[position] in " \t\n\r\f\v":
        position += 1
    return position


@cython.cfunc
def _find_token_end(text: str, position: cython.Py_ssize_t) -> cython.Py_ssize_t:
    while position < len(text) and text[position] not in "() \t\n\r\f\v":
        position += 1
    return position
