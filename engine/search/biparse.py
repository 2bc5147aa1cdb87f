"""The result of parsing one sentence pair with a synchronous grammar."""

from dataclasses import dataclass
from functools import cached_property

from engine.forest.derivation import Derivation
from engine.forest.forest import Forest
from engine.forest.inside import Inside, count_derivations
from engine.forest.kbest import find_best_derivations


@dataclass(frozen=True, eq=False)
class Biparse:
    """The derivations of a sentence pair.

    A derivation's weight is `exp(score)`, which for plain rules is its probability.
    """

    forest: Forest

    @cached_property
    def count(self) -> int:
        return count_derivations(self.forest)

    @cached_property
    def best(self) -> Derivation:
        return self.nbest(1)[0]

    @cached_property
    def total_score(self) -> float:
        """The natural logarithm of the total weight of all derivations."""
        return Inside(self.forest).total

    @property
    def alignment(self) -> list[tuple[int, int]]:
        """The word alignment of the best derivation, as (source, target) index pairs."""
        return self.best.steps.alignment()

    def nbest(self, count: int) -> list[Derivation]:
        return find_best_derivations(self.forest, count)
