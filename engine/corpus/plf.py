"""The Python lattice format (PLF) of Moses, cdec and Joshua. It is tokenized, never evaluated.

    lattice   ( node, ... )           each node but the final one, in topological order
    node      ( arc, ... )
    arc       ( 'word', value, ..., distance )
    value     number  |  name=number  |  { 'name': number, ... }

A comma before a closing bracket is optional.
"""

import math
import re
from collections.abc import Iterator

from engine.core.errors import EspalierError, InputError
from engine.core.files import SPACE, FilePath, normalize_text, split_tokens
from engine.corpus.word_lattice import EPSILON, Arc, WordLattice

_STRING = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_OPENING = r"\s*\(\s*\(\s*\(\s*"
_MAX_VALUE = 1e30

_find_tokens = re.compile(rf"{_STRING}|[(){{}},:]|[^\s(){{}},]+", re.ASCII).finditer
_is_string = re.compile(_STRING).fullmatch
_is_number = re.compile(_NUMBER, re.ASCII).fullmatch
_starts_with_arc = re.compile(
    rf"{_OPENING}{_STRING}\s*,\s*(?:\{{|[^\s,()]+=|{_NUMBER}\s*(?:[,)]|$))", re.ASCII
).match
_starts_with_quote = re.compile(rf"{_OPENING}['\"]", re.ASCII).match
_find_arc_end = re.compile(r",\s*\d+\),\s*[()]", re.ASCII).search


def is_lattice(text: str) -> bool:
    """Return whether `text` is meant as a lattice, though it may have errors.

    >>> is_lattice("((('a',0.5,1),),)"), is_lattice("((('quoted')))"), is_lattice("(((S a)))")
    (True, False, False)
    """
    return bool(_starts_with_quote(text) and (_starts_with_arc(text) or _find_arc_end(text)))


def parse_lattice(
    text: str, path: FilePath = "the lattice", line: int | None = None
) -> WordLattice:
    """Return the lattice in `text`. An `InputError` names `path` and `line`.

    >>> parse_lattice("((('a', 0.5, 1), ('b', {'f': 2}, 1),),)").arcs[1]
    Arc(start=0, end=1, word='b', values=(), features=(('f', 2.0),))
    """
    try:
        return _PlfParser(normalize_text(text)).read_lattice()
    except EspalierError as error:
        raise InputError(path, line, str(error)) from None


def format_lattice(lattice: WordLattice) -> str:
    """Return `lattice` as one line that `parse_lattice` reads."""
    nodes = [""] * lattice.final_node
    for start, end, word, values, features in lattice.arcs:
        fields = [_quote(word), *map(repr, values)]
        if features:
            fields.append("{" + ",".join(f"{_quote(n)}:{value!r}" for n, value in features) + "}")
        nodes[start] += f"({','.join(fields)},{end - start}),"
    return "(" + "".join(f"({arcs})," for arcs in nodes) + ")"


def _quote(word: str) -> str:
    return "'" + re.sub(r"['\\]", r"\\\g<0>", word) + "'"


class _PlfParser:
    def __init__(self, text: str) -> None:
        self._matches, self._end_column = _find_tokens(text), len(text.rstrip(SPACE)) + 1
        self._token, self._column = "", 0
        self._advance()

    def read_lattice(self) -> WordLattice:
        arcs: list[Arc] = []
        node_count = 0
        for _ in self._iter_elements("()"):
            arcs += [self._read_arc(node_count) for _ in self._iter_elements("()")]
            node_count += 1
        if self._token:
            raise self._make_error("the end of the lattice")
        for arc in arcs:
            if arc.end > node_count:
                raise EspalierError(
                    f"the arc {arc.word!r} from node {arc.start} leads to node {arc.end}, but the "
                    f"last node is {node_count}"
                )
        if all(arc.end < node_count for arc in arcs):
            raise EspalierError(f"no arc leads to the lattice's last node, {node_count}")
        return WordLattice(tuple(arcs))

    def _read_arc(self, start: int) -> Arc:
        column, elements = self._column, self._iter_elements("()")
        next(elements, None)
        word = self._read_string("a quoted word") or EPSILON
        if split_tokens(word) != [word]:
            raise EspalierError(f"the word {word!r} at column {column} contains white space")
        values: list[float] = []
        features: dict[str, float] = {}
        distance = None
        for _ in elements:
            distance = None
            if self._token == "{":
                for _ in self._iter_elements("{}"):
                    name = self._read_string("a quoted feature name")
                    self._expect(":")
                    features[name] = self._read_number()
            elif "=" in self._token[1:]:
                name, _, self._token = self._token.rpartition("=")
                features[name] = self._read_number()
            else:
                values.append(distance := self._read_number())
        if distance is None or distance < 1 or not distance.is_integer():
            raise EspalierError(
                f"the arc {word!r} at column {column} must end with its distance, an integer of "
                f"at least 1, got {'none' if distance is None else f'{distance:g}'}"
            )
        if invalid := [name for name in features if split_tokens(name) != [name]]:
            raise EspalierError(
                f"the feature name {invalid[0]!r} at column {column} is not a token"
            )
        return Arc(start, start + int(distance), word, tuple(values[:-1]), tuple(features.items()))

    def _iter_elements(self, brackets: str) -> Iterator[bool]:
        """Consume a list in `brackets`, and yield before each element, which the caller reads."""
        self._expect(brackets[0])
        while self._token != brackets[1]:
            yield True
            if self._token == ",":
                self._advance()
            elif self._token != brackets[1]:
                raise self._make_error(f"',' or '{brackets[1]}'")
        self._advance()

    def _read_string(self, description: str) -> str:
        if not _is_string(token := self._token):
            raise self._make_error(description)
        self._advance()
        return re.sub(r"\\(.)", r"\1", token[1:-1])

    def _read_number(self) -> float:
        value = float(self._token) if _is_number(self._token) else math.nan
        if not abs(value) <= _MAX_VALUE:
            raise self._make_error(f"a number of magnitude at most {_MAX_VALUE:g}")
        self._advance()
        return value

    def _expect(self, token: str) -> None:
        if self._token != token:
            raise self._make_error(repr(token))
        self._advance()

    def _advance(self) -> None:
        match = next(self._matches, None)
        self._token, self._column = (
            (match[0], match.start() + 1) if match else ("", self._end_column)
        )

    def _make_error(self, expected: str) -> EspalierError:
        found = repr(self._token[:40]) if self._token else "the end of the line"
        return EspalierError(f"expected {expected} at column {self._column}, found {found}")
