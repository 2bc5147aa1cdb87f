"""A sentence or a word lattice, in the form that CKY and the phrase matcher read."""

from collections.abc import Sequence
from typing import NamedTuple

from engine.core.errors import SearchTooLarge
from engine.corpus.lattice_values import compute_arc_features
from engine.corpus.pairs import MAX_WORDS
from engine.corpus.word_lattice import WordLattice
from engine.forest.rules import ScoredRules
from engine.forest.scored_lattice import ScoredLattice
from engine.lm.model import BEGIN, END
from engine.parse.arc_sequences import ArcSequences

StringInput = Sequence[str] | WordLattice


class ParserInput(NamedTuple):
    words: tuple[str, ...]
    """The words of the sentence, or of the lattice's transitions."""
    length: int
    """The position at which the input ends."""
    marker_indices: Sequence[int]
    """The indices of the sentence markers in `words`."""
    sequences: ArcSequences | None = None

    @property
    def lattice(self) -> ScoredLattice | None:
        return None if self.sequences is None else self.sequences.lattice


def prepare_parser_input(
    source: StringInput, rules: ScoredRules, lattice_values: str | None, has_markers: bool
) -> ParserInput:
    """Return `source` for a parser with `rules`, between sentence markers if `has_markers`."""
    if not isinstance(source, WordLattice):
        check_length(source)
        words = (BEGIN, *source, END) if has_markers else tuple(source)
        return ParserInput(words, len(words), (0, len(words) - 1) if has_markers else ())
    features = compute_arc_features(source, lattice_values)
    lattice = ScoredLattice(source, features, rules.weights, has_markers)
    words = tuple(transition.word for transition in lattice.transitions)
    marker_indices = (*range(len(lattice.outgoing[0])), len(words) - 1) if has_markers else ()
    return ParserInput(
        words, lattice.graph.final_node, marker_indices, ArcSequences(lattice, rules)
    )


def check_length(words: Sequence[str]) -> None:
    if len(words) > MAX_WORDS:
        raise SearchTooLarge(f"the sentence has more than {MAX_WORDS:,} words")
