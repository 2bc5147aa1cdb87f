"""The orientation probabilities of phrase pairs, in Moses' format or as a compiled grammar."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.core.errors import EspalierError, InputError
from engine.core.files import FilePath, open_input, read_lines
from engine.grammar import Grammar, parse_grammar, read_grammar
from engine.grammar.dialects.compiled import MAGIC
from engine.grammar.dialects.moses import RULES

DEFAULT_MODEL_TYPE = "wbe-msd-bidirectional-fe"
REORDERING_FEATURE = "reordering"

ORIENTATIONS = {
    "msd": ("monotone", "swap", "discontinuous"),
    "mslr": ("monotone", "swap", "discontinuous to the left", "discontinuous to the right"),
    "monotonicity": ("monotone", "not monotone"),
    "leftright": ("to the right", "to the left"),
}
"""The orientations of each kind of model, in the order of its columns."""
_DIRECTIONS = {
    "backward": (True, False),
    "unidirectional": (True, False),
    "forward": (False, True),
    "bidirectional": (True, True),
}
_OTHER_PARTS = ("f", "fe", "wbe", "phrase", "allff")


class ReorderingModel(NamedTuple):
    """The backward scores are for the previous phrase, and the forward ones for the next."""

    orientations: str
    has_backward: bool
    has_forward: bool
    depends_on_target: bool

    @staticmethod
    def parse(model_type: str) -> ReorderingModel:
        """Return the model that Moses calls `model_type`, or raise `EspalierError`."""
        parts = model_type.split("-")
        for part in parts:
            if part not in (*ORIENTATIONS, *_DIRECTIONS, *_OTHER_PARTS):
                raise EspalierError(f"{part} in the reordering type {model_type} is not supported")
        if not (orientations := [part for part in parts if part in ORIENTATIONS]):
            raise EspalierError(
                f"the reordering type must contain one of {', '.join(ORIENTATIONS)}, got "
                f"{model_type}"
            )
        direction = next((part for part in parts if part in _DIRECTIONS), "backward")
        return ReorderingModel(orientations[0], *_DIRECTIONS[direction], "f" not in parts)

    @property
    def score_count(self) -> int:
        return len(ORIENTATIONS[self.orientations]) * (self.has_backward + self.has_forward)


@dataclass(frozen=True)
class ReorderingTable:
    """The first `model.score_count` features of each phrase pair are its log probabilities."""

    pairs: Grammar
    model: ReorderingModel


def read_reordering_table(path: FilePath, model_type: str = DEFAULT_MODEL_TYPE) -> ReorderingTable:
    """Read the lines `source ||| target ||| probabilities` at `path`, or a compiled grammar."""
    model = ReorderingModel.parse(model_type)
    with open_input(path) as stream:
        is_compiled = stream.peek(len(MAGIC)).startswith(MAGIC)
    if is_compiled or model.depends_on_target:
        pairs = read_grammar(path, None if is_compiled else RULES.name)
    else:
        pairs = _read_source_phrases(path)
    if not (is_compiled or len(pairs)):
        raise InputError(path, None, "the reordering table contains no phrase pairs")
    # A Moses table gains the two features `p` and `w`.
    score_counts = pairs.columns.feature_ids.lengths - 2 * ("p" in pairs.feature_names)
    if (invalid_rows := np.flatnonzero(score_counts != model.score_count)).size:
        raise InputError(
            path,
            None if is_compiled else _find_invalid_line(path, model),
            f"the type {model_type} needs {model.score_count} probabilities for each phrase pair, "
            f"found {score_counts[invalid_rows[0]]}",
        )
    if not pairs.shape.is_phrasal:
        raise InputError(path, None, "a reordering table must contain only phrase pairs")
    return ReorderingTable(pairs, model)


def _read_source_phrases(path: FilePath) -> Grammar:
    """Read the lines `source ||| probabilities` at `path` as phrase pairs with empty targets."""
    text = "\n".join(line.replace("|||", "||| |||", 1) for line in read_lines(path))
    try:
        return parse_grammar(text, RULES.name)
    except InputError as error:
        raise InputError(path, error.line, error.cause) from None


def _find_invalid_line(path: FilePath, model: ReorderingModel) -> int | None:
    for line_number, line in enumerate(read_lines(path), 1):
        fields = line.split("|||")[1 + model.depends_on_target :]
        if fields and len(fields[0].split()) != model.score_count:
            return line_number
    return None
