"""Dependency trees in CoNLL-U, converted to phrase structure.

Each word is the child of its part-of-speech tag. A word with dependents heads a flat phrase, whose
label is the tag followed by P. A non-projective arc is lifted to the head's head (Nivre and Nilsson
2005).
"""

import re
from collections.abc import Iterable

from engine.core.files import SPACE, split_tokens
from engine.corpus.tree import Tree

_COLUMN_COUNT = 10
_match_id = re.compile(r"\d+(?:[-.]\d+)?", re.ASCII).fullmatch


class ConlluRowError(ValueError):
    """Its `args` are the cause and the 0-based index of the line within the sentence."""


def is_row(line: str) -> bool:
    cells = _split_cells(line)
    return (
        len(cells) == _COLUMN_COUNT
        and bool(_match_id(cells[0]))
        and (cells[6] == "_" or cells[6].isdigit())
    )


def starts_conllu(lines: Iterable[str]) -> bool:
    """Return whether the first of `lines` that is not blank or a comment is a CoNLL-U row.

    A plain sentence of ten words differs from a row in having no tab and no `_` token.
    """
    stripped = (line.strip(SPACE) for line in lines)
    first_line = next((line for line in stripped if line and not line.startswith("#")), "")
    has_columns = first_line.count("\t") > 5 or (is_row(first_line) and "_" in first_line.split())
    return first_line.startswith(("1", "0.")) and has_columns


def parse_conllu(text: str) -> Tree | None:
    """Return the tree for the sentence in `text`, or None if it has no words or no arcs.

    Multiword ranges and empty nodes are skipped.
    """
    rows: list[tuple[int, list[str]]] = []
    for line_index, line in enumerate(text.split("\n")):
        if not line.startswith("#") and not is_row(line):
            raise ConlluRowError(
                f"expected a comment, or {_COLUMN_COUNT} columns with a HEAD in the 7th", line_index
            )
        if not line.startswith("#") and (cells := _split_cells(line))[0].isdigit():
            if int(cells[0]) != len(rows) + 1 or not split_tokens(cells[1]):
                raise ConlluRowError(
                    f"expected word {len(rows) + 1}; a blank line ends a sentence", line_index
                )
            rows.append((line_index, cells))
    if all(cells[6] == "_" for _, cells in rows):
        return None
    for line_index, cells in rows:
        if not cells[6].isdecimal() or int(cells[6]) > len(rows):
            raise ConlluRowError(f"the head {cells[6]} is not a word of this sentence", line_index)
    heads = [0, *(int(cells[6]) for _, cells in rows)]
    for word, (line_index, _) in enumerate(rows, 1):
        if _get_ancestors(heads, word)[-1]:
            raise ConlluRowError("the heads of this word form a cycle", line_index)
    _make_projective(heads)
    tags = [next((t for t in cells[3:5] if t != "_"), "X").replace(" ", "_") for _, cells in rows]
    return _build_phrase_tree(
        heads, ["ROOT", *tags], [[], *(split_tokens(cells[1]) for _, cells in rows)]
    )


def _split_cells(line: str) -> list[str]:
    """Split `line` at tabs if that gives ten cells, since a form may contain spaces."""
    cells = [cell.strip(" ") for cell in line.split("\t")]
    return cells if len(cells) == _COLUMN_COUNT else split_tokens(line)


def _get_ancestors(heads: list[int], word: int) -> list[int]:
    """Return the chain of `heads` from `word` up to the root 0. A cycle never reaches 0."""
    chain = [word]
    while chain[-1] and len(chain) <= len(heads):
        chain.append(heads[chain[-1]])
    return chain


def _make_projective(heads: list[int]) -> None:
    """Lift the non-projective arcs of `heads` in place, the shortest first."""
    while True:
        ancestors = [set(_get_ancestors(heads, word)) for word in range(len(heads))]
        crossing = [
            (abs(word - head), word)
            for word, head in enumerate(heads)
            if any(head not in ancestors[n] for n in range(min(word, head) + 1, max(word, head)))
        ]
        if not crossing:
            return
        _, word = min(crossing)
        heads[word] = heads[heads[word]]


def _build_phrase_tree(heads: list[int], tags: list[str], forms: list[list[str]]) -> Tree:
    dependents: list[list[int]] = [[] for _ in heads]
    for word, head in enumerate(heads[1:], 1):
        dependents[head].append(word)
    labels, ends = [tags[0]], [0]
    stack = [("close", 0), *(("phrase", word) for word in reversed(dependents[0]))]
    while stack:
        action, index = stack.pop()
        if action == "close":
            ends[index] = len(labels)
        elif action == "phrase" and dependents[index]:
            children = sorted([*dependents[index], index], reverse=True)
            stack += [
                ("close", len(labels)),
                *(("word" if n == index else "phrase", n) for n in children),
            ]
            labels.append(f"{tags[index]}P")
            ends.append(0)
        else:
            tag_node = len(labels)
            labels += [tags[index], *forms[index]]
            ends += [len(labels), *range(tag_node + 2, len(labels) + 1)]
    return Tree(tuple(labels), tuple(ends))
