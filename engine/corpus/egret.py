"""Parse forests in the format of the Egret parser, which Travatar also reads.

    sentence 1 :
    time flies
    NN[0,0] => time ||| -0.1
    VBZ[1,1] => flies ||| -0.4
    S[0,1] => NN[0,0] VBZ[1,1] ||| -0.5

A header and the words precede one edge per line, and a blank line ends the forest. A span includes
its end, and the head of the last edge is the root. A failed parse has no edges. Egret's scores are
log posteriors, so they are normalized among the edges of each node.
"""

import math
import re
from collections import Counter
from collections.abc import Container, Sequence
from graphlib import CycleError
from itertools import islice

from engine.core.errors import InputError
from engine.core.files import SPACE, FilePath, normalize_text, split_tokens
from engine.corpus.brackets import normalize_label
from engine.corpus.layout import Layout, Record
from engine.corpus.parse_forest import ParseForest, ParseForestBuilder

_is_header = re.compile(r"sentence(\s*\d+)?\s*:?", re.ASCII).fullmatch
_is_edge = re.compile(r"\S+\[\d+,\d+\]\s+=>\s", re.ASCII).match
_match_node = re.compile(r"(.+)\[(\d{1,9}),(\d{1,9})\]", re.ASCII).fullmatch
_PHRASE_SUFFIX = "^g"
"""Egret appends this to the label of each phrase."""
_MAX_SCORE = 1e30
_EXAMPLE_EDGE = "NP[0,1] => DT[0,0] NN[1,1] ||| -0.3"
_SAMPLED_LINE_COUNT = 200


def starts_egret(lines: Sequence[str]) -> bool:
    """Return whether `lines` start with a forest's header, and have an edge or a failed parse."""
    texts = [line.strip(SPACE) for line in islice(lines, _SAMPLED_LINE_COUNT)]
    first = next((index for index, text in enumerate(texts) if text), None)
    if first is None or not _is_header(texts[first]):
        return False
    is_failed_parse = texts[first].endswith(":") and texts[first + 2 : first + 3] == [""]
    return is_failed_parse or any(map(_is_edge, texts))


def is_egret_prefix(lines: Sequence[str]) -> bool:
    """Return whether `lines` are only a forest's header, and perhaps its words."""
    return 0 < len(lines) < 3 and ":" in lines[0] and bool(_is_header(lines[0].strip(SPACE)))


def join_egret_lines(lines: Sequence[str]) -> Layout:
    """Return a record for each forest in `lines`, failed parses included."""
    blocks: list[tuple[int, list[str]]] = []
    is_open = False
    for number, line in enumerate(lines, 1):
        text = line.strip(SPACE)
        if is_open and (len(blocks[-1][1]) == 1 or (text and not _is_header(text))):
            blocks[-1][1].append(text)
        elif is_open := bool(text):
            blocks.append((number, [text]))
    records = [Record(number, "\n".join(texts)) for number, texts in blocks]
    return Layout(records, is_last_complete=not is_open)


def parse_egret(
    text: str,
    path: FilePath = "the forest",
    first_line: int = 1,
    whole_labels: Container[str] = (),
) -> ParseForest | None:
    r"""Return the one forest in `text`, or None for a failed parse.

    Labels that are not in `whole_labels` lose their function tags and Egret's `^g`. An `InputError`
    names `path` and a line, counted from `first_line`.

    >>> print(parse_egret("sentence 1 :\nrain\nNN[0,0] => rain ||| 0").best_tree)
    (NN rain)
    """
    header, *lines = normalize_text(text).rstrip(SPACE).split("\n")
    if not _is_header(header.strip(SPACE)):
        cause = f"expected a header such as 'sentence 1 :', found {header[:40]!r}"
        raise InputError(path, first_line, cause)
    if lines and _is_edge(lines[0]):
        raise InputError(path, first_line + 1, "expected the sentence's words, found an edge")
    if len(lines) < 2:
        return None
    reader, root = _EdgeReader(split_tokens(lines[0]), whole_labels), 0
    for number, line in enumerate(lines[1:], first_line + 2):
        try:
            root = reader.read_edge(line, number)
        except ValueError as error:
            raise InputError(path, number, str(error)) from None
    return reader.build_forest(root, path, first_line + len(lines))


def format_egret(forest: ParseForest | None, number: int = 1, words: Sequence[str] = ()) -> str:
    """Format `forest` as sentence `number` of a file. None is a failed parse of `words`."""
    if forest is None:
        return f"sentence {number} :\n{' '.join(words)}\n\n\n"
    names = _name_nodes(forest)
    edge_lines = (
        f"{names[node]} => {' '.join([names[tail] for tail in tails])} ||| {score + 0.0:.9g}\n"
        for node in reversed(range(len(forest)))
        for tails, score in forest.edges[node]
    )
    return f"sentence {number} :\n{' '.join(forest.words)}\n{''.join(edge_lines)}\n"


def _name_nodes(forest: ParseForest) -> list[str]:
    """Return the text of each node. Leading zeros distinguish those with one label and span."""
    names, counts = list(forest.labels), Counter[tuple[str, int, int]]()
    for node, (label, (start, end)) in enumerate(zip(forest.labels, forest.spans, strict=True)):
        if not forest.is_word(node):
            names[node] = f"{label}[{'0' * counts[label, start, end]}{start},{end - 1}]"
            counts[label, start, end] += 1
    return names


class _EdgeReader:
    """Adds the edges of one forest to a builder. A node is identified by its text."""

    def __init__(self, words: Sequence[str], whole_labels: Container[str]) -> None:
        self._words, self._whole_labels = words, whole_labels
        self._builder = ParseForestBuilder(words)
        self._node_ids: dict[str, int] = {}
        self._first_lines: dict[int, int] = {}

    def read_edge(self, line: str, number: int) -> int:
        """Add the edge in `line` and return its head. A malformed edge raises `ValueError`."""
        tokens = split_tokens(line)
        if len(tokens) < 5 or tokens[1] != "=>" or tokens[-2] != "|||":
            raise ValueError(f"expected an edge such as {_EXAMPLE_EDGE}, found {line[:40]!r}")
        head, tails = self._read_node(tokens[0], number), []
        position, end = self._builder.spans[head]
        for token in tokens[2:-2]:
            if position < len(self._words) and token == self._words[position]:
                tails.append(position)
            elif position < end and token not in self._node_ids and not _match_node(token):
                raise ValueError(
                    f"word {position} of the sentence is {self._words[position]!r}, found {token!r}"
                )
            elif position < end:
                tails.append(self._read_node(token, number))
            if position >= end or self._builder.spans[tails[-1]][0] != position:
                position = -1
                break
            position = self._builder.spans[tails[-1]][1]
        if position != end:
            raise ValueError(f"the children of {tokens[0]} do not cover its span in order")
        self._builder.add_edge(head, tails, _parse_score(tokens[-1]))
        return head

    def build_forest(self, root: int, path: FilePath, last_line: int) -> ParseForest:
        names = {node: name for name, node in self._node_ids.items()}
        for node, name in names.items():
            if not self._builder.edges[node]:
                raise InputError(path, self._first_lines[node], f"no edge has the head {name}")
        if self._builder.spans[root] != (0, len(self._words)):
            cause = (
                f"the head of the last edge is the root, but {names[root]} does not cover all "
                f"{len(self._words)} words"
            )
            raise InputError(path, last_line, cause)
        try:
            return self._builder.build(root)
        except CycleError as error:
            cycle = error.args[1][::-1]
            cause = f"the forest has the cycle {' => '.join(names[node] for node in cycle)}"
            raise InputError(path, max(self._first_lines[node] for node in cycle), cause) from None

    def _read_node(self, name: str, number: int) -> int:
        if (node := self._node_ids.get(name)) is not None:
            return node
        if not (match := _match_node(name)):
            raise ValueError(f"expected a node such as NP[0,1], found {name[:40]!r}")
        label, first, last = match[1], int(match[2]), int(match[3])
        if not first <= last < len(self._words):
            raise ValueError(f"{name} is not a span of the sentence's {len(self._words)} words")
        if label not in self._whole_labels:
            label = normalize_label(label.removesuffix(_PHRASE_SUFFIX) or label, self._whole_labels)
        node = self._node_ids[name] = self._builder.intern_node(name, label, (first, last + 1))
        self._first_lines[node] = number
        return node


def _parse_score(text: str) -> float:
    try:
        score = float(text)
    except ValueError:
        score = math.nan
    if not abs(score) < _MAX_SCORE:
        raise ValueError(f"the score of an edge must be a finite log probability, got {text!r}")
    return score
