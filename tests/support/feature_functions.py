"""Feature functions with state, written as a user would write them."""

import itertools

from engine.features import BottomUpFeature, LeftToRightFeature
from engine.grammar import Variable


class Repeats(BottomUpFeature):
    """Counts adjacent equal words. A state is the first and the last word, if there are any."""

    feature_names = ("repeats", "ends_in_u")

    def score_edge(self, context, child_states):
        runs = [
            child_states[leaf.child] if isinstance(leaf, Variable) else (leaf, leaf)
            for leaf in context.rule.target.leaves
        ]
        runs = [run for run in runs if run]
        count = sum(left[1] == right[0] for left, right in itertools.pairwise(runs))
        return {"repeats": count}, (runs[0][0], runs[-1][1]) if runs else ()

    def score_final(self, state):
        return {"ends_in_u": state[1:] == ("u",)}


class Jumps(LeftToRightFeature):
    """Sums the distances between the starts of consecutive rules, and adds the last end."""

    feature_names = ("jumps",)
    initial_state = 0, 0

    def score_extension(self, context, state):
        assert set(context.rule.source.words) <= set(context.words[context.start : context.end])
        return {"jumps": abs(context.start - state[0])}, (context.start, context.end)

    def score_final(self, state):
        return {"jumps": state[1]}


class Siblings(BottomUpFeature):
    """Counts the children that have the rank of their parent, so it depends on the derivation."""

    feature_names = ("siblings",)

    def score_edge(self, context, child_states):
        return {"siblings": child_states.count(context.rule.rank)}, context.rule.rank
