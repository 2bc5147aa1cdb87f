"""The three kinds of feature function, which users subclass in plain Python.

A method returns feature values by name, and the search multiplies them by their weights. It must
depend only on its arguments, because results are cached. A *state* is any hashable value that
holds what later calls need. Hypotheses recombine only if their states are equal.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from engine.grammar.grammar import Grammar
from engine.grammar.rule import Rule
from engine.grammar.weights import Weights

if TYPE_CHECKING:
    from engine.features.evaluator import Evaluator

type Values = Mapping[str, float]
type FeatureKind = Literal["rule", "language model", "bottom-up", "left-to-right"]


class RuleContext(NamedTuple):
    """A rule that is applied to the input `words` from index `start` up to `end`."""

    rule: Rule
    start: int
    end: int
    words: tuple[str, ...]


class Feature:
    """The base of the three kinds of feature function."""

    kind: ClassVar[FeatureKind]
    feature_names: Sequence[str] = ()
    """The names of all the values that this function may return."""
    default_weight: float = 1.0
    """The weight of each of `feature_names` that the model's weights omit."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {', '.join(self.feature_names)}>"

    @property
    def title(self) -> str:
        """The name under which messages and the debugger refer to this function."""
        return self.feature_names[0] if len(self.feature_names) == 1 else type(self).__name__

    @property
    def is_python_stateful(self) -> bool:
        """Whether the search calls this function's Python methods, with whole rules."""
        return False

    def get_default_weight(self, name: str) -> float:
        return self.default_weight

    def get_validation_error(self, grammar: Grammar) -> str | None:
        """Return why this function cannot score the rules of `grammar`, or None if it can."""
        return None


class RuleFeature(Feature):
    """A function of one rule, without state. It is evaluated when the rule first matches."""

    kind = "rule"

    def score_rule(self, rule: Rule) -> Values:
        raise NotImplementedError


class StatefulFeature(Feature):
    """The base of the functions that are evaluated during the search."""

    @property
    def is_python_stateful(self) -> bool:
        return type(self).create_evaluator is StatefulFeature.create_evaluator

    def score_final(self, state: Hashable) -> Values:
        """Return the values that a complete translation in `state` adds."""
        return {}

    def create_evaluator(self, weights: Weights) -> Evaluator | None:
        """Return a compiled implementation, or None if the Python methods are to be called."""
        return None


class BottomUpFeature(StatefulFeature):
    """A function of a rule and of the states of its children."""

    kind = "bottom-up"

    def score_edge(
        self, context: RuleContext, child_states: Sequence[Hashable]
    ) -> tuple[Values, Hashable]:
        """Return the values and the state of the rule. `child_states` are in source order."""
        raise NotImplementedError


class LeftToRightFeature(StatefulFeature):
    """A function of a rule and of the state after the rules that precede it in the translation.

    A rule precedes its children.
    """

    kind = "left-to-right"
    initial_state: Hashable = None

    def score_extension(self, context: RuleContext, state: Hashable) -> tuple[Values, Hashable]:
        """Return the values of the rule after `state`, and the next state."""
        raise NotImplementedError
