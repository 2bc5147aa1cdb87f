"""Reconciles the model's fallback rules for unknown words and nodes with those of a toolkit."""

from engine.grammar import build_grammar_from_rules
from engine.grammar.grammar import count_children, count_words
from engine.grammar.packing import KIND_BITS
from engine.grammar.rule import Rule, Side
from engine.grammar.weights import FALLBACK_FEATURE
from workbench.system_export.model import ModelKind, Penalties, SystemModel, UnsupportedModel
from workbench.system_export.scoring import ScoredTable, compute_copy_score

_DECISIVE_WEIGHT_RATIO = 10
"""A penalty this many times the language model's weight is rarely outweighed."""
_PROHIBITIVE_WEIGHT_RATIO = 100


def reject_dropped_words(model: SystemModel) -> None:
    if model.copying.drops_words:
        raise UnsupportedModel("it cannot drop unknown words as the model does")


def reject_marked_words(model: SystemModel) -> None:
    if suffix := model.copying.suffix:
        raise UnsupportedModel(f"it cannot score a copied word with the suffix {suffix}")


def reject_cheap_copies(model: SystemModel) -> None:
    """Refuse `model` if a decoder that has fallback rules everywhere would often use them."""
    score = compute_copy_score(model, Penalties())
    if model.copying.policy == "uncovered" and score > -_DECISIVE_WEIGHT_RATIO * _get_scale(model):
        raise UnsupportedModel(
            "it offers a fallback rule even where the grammar has a rule, and a fallback's score "
            f"of {score:g} is too high to prevent its use; lower the weight of unknown words"
        )


def compute_fallback_score(model: SystemModel, native: Penalties) -> float:
    """Return the score of a fallback rule, for a decoder that cannot turn such rules off."""
    if model.copying.policy == "none":
        return -_PROHIBITIVE_WEIGHT_RATIO * max(1.0, _get_scale(model))
    return compute_copy_score(model, native)


def describe_forced_fallbacks(model: SystemModel, title: str) -> list[str]:
    """Describe the difference for a decoder that cannot turn fallback rules off."""
    if model.copying.policy != "none":
        return []
    score = compute_fallback_score(model, Penalties())
    return [
        f"The project has no fallback rules, and {title} always has them. Each scores {score:g}, "
        f"so {title} may translate an input that has no derivation in Espalier."
    ]


def describe_extra_fallbacks(model: SystemModel, title: str) -> list[str]:
    """Describe the difference for a decoder that offers a fallback rule everywhere."""
    if model.copying.policy != "uncovered":
        return []
    if model.kind is ModelKind.TREE_INPUT:
        fallback = "keep the order of any node's children, even if a rule matches the node"
    else:
        fallback = "copy a word even if a rule covers it alone"
    return [
        f"{title} may {fallback}. Espalier does not, so {title} can find a translation with a "
        "higher score in the rare sentence where that outweighs the fallback's score of "
        f"{compute_copy_score(model, Penalties()):g}."
    ]


def build_copy_tables(model: SystemModel, native: Penalties) -> list[ScoredTable]:
    """Return rules that copy the words that have rules, for a decoder that copies only others."""
    if model.copying.policy != "all":
        return []
    words: dict[str, None] = {}
    for grammar in (table.grammar for table in model.tables):
        sources = grammar.sources
        is_single_word = (count_words(sources) == 1) & (count_children(sources) == 0)
        word_ids = sources.values[sources.starts[:-1][is_single_word]] >> KIND_BITS
        words |= dict.fromkeys(grammar.name_texts[word_id] for word_id in word_ids)
    sides = [Side(model.copying.label, (word,)) for word in words]
    rules = [Rule(side, side, {FALLBACK_FEATURE: 1.0}, links=((0, 0),)) for side in sides]
    weights = {FALLBACK_FEATURE: compute_fallback_score(model, native)}
    return [ScoredTable(build_grammar_from_rules(rules), weights)] if rules else []


def _get_scale(model: SystemModel) -> float:
    weights = [lm.weight for lm in model.language_models] or [*model.weights.values()]
    return max(map(abs, weights), default=0.0)
