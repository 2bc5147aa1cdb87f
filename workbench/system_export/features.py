"""The built-in feature functions of a translator, as penalties, language models and reordering."""

from collections import defaultdict
from typing import NamedTuple

from engine.features import (
    ArityPenalty,
    LanguageModelFeature,
    LexicalReordering,
    RenamedFeature,
    RulePenalty,
    SourceWordPenalty,
    WordPenalty,
)
from engine.features.inference import GrammarRulePenalty
from engine.grammar.rule import Rule, Side
from engine.grammar.weights import FALLBACK_FEATURE, Weights
from engine.search import Translator
from workbench.system_export.model import (
    Penalties,
    Reordering,
    UnsupportedModel,
    WeightedLanguageModel,
)
from workbench.systems.loading import CopyPenalty

_EXPORTED_TYPES = (
    ArityPenalty,
    CopyPenalty,
    GrammarRulePenalty,
    LanguageModelFeature,
    LexicalReordering,
    RenamedFeature,
    RulePenalty,
    SourceWordPenalty,
    WordPenalty,
)


class FeatureDescription(NamedTuple):
    penalties: Penalties
    language_models: tuple[WeightedLanguageModel, ...]
    reorderings: tuple[Reordering, ...]
    fallback_score: float
    glue_rule_score: float
    """The score of a built-in glue rule, without `penalties` and the feature `glue`."""


def describe_features(translator: Translator, weights: Weights) -> FeatureDescription:
    """Return the feature functions of `translator`. `weights` include the renamed features'."""
    scores, rank_scores = defaultdict[type, float](float), defaultdict[int, float](float)
    language_models, reorderings = [], []
    fallback_score = weights.get(FALLBACK_FEATURE, 0.0)
    if translator.lm:
        lm_weights = (weights.get(name, 0.0) for name in ("lm", "lmunk"))
        language_models.append(WeightedLanguageModel(translator.lm, *lm_weights))
    for feature in translator.features:
        if type(feature) not in _EXPORTED_TYPES:  # A subclass may score differently.
            raise UnsupportedModel(f"it has no feature function like {feature.title}")
        feature_weights = [weights.get(name, 0.0) for name in feature.feature_names]
        match feature:
            case WordPenalty() | SourceWordPenalty() | RulePenalty():
                scores[type(feature)] += feature_weights[0] * feature.value
            case GrammarRulePenalty():
                scores[GrammarRulePenalty] += feature_weights[0]
            case CopyPenalty():
                _, label = translator.grammar.provenance.conventions.copy_labels[0]
                rule = Rule(Side(label, ()), Side(label, ()), {FALLBACK_FEATURE: 1.0})
                fallback_score += feature_weights[0] * sum(feature.score_rule(rule).values())
            case ArityPenalty():
                for rank, weight in enumerate(feature_weights):
                    rank_scores[rank] += weight
            case LanguageModelFeature():
                weight, *unknown_weight = feature_weights
                language_models.append(
                    WeightedLanguageModel(feature.model, weight * feature.scale, *unknown_weight)
                )
            case LexicalReordering():
                reorderings.append(Reordering(feature.table, tuple(feature_weights)))
    penalties = Penalties(
        scores[WordPenalty],
        scores[SourceWordPenalty],
        scores[RulePenalty] + scores[GrammarRulePenalty],
        {rank: score for rank, score in rank_scores.items() if score},
    )
    exemption = -scores[GrammarRulePenalty]
    return FeatureDescription(
        penalties, tuple(language_models), tuple(reorderings), fallback_score + exemption, exemption
    )
