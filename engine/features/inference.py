"""The built-in features that another toolkit's weights ask for by name.

A weights file alone does not say how its toolkit glues and copies, so the scores may differ from
that toolkit's by a constant for each sentence.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from engine.features.interface import Feature, RuleFeature
from engine.features.penalties import ArityPenalty, RulePenalty, SourceWordPenalty, WordPenalty
from engine.features.renaming import RenamedFeature, list_renamings
from engine.features.reordering_table import REORDERING_FEATURE
from engine.features.toolkit_scales import CDEC_WORD_VALUE, MOSES_LM_SCALE, UNKNOWN_WORD_VALUE
from engine.grammar.categories import GLUE
from engine.grammar.dialects.moses import get_score_name
from engine.grammar.grammar import Grammar
from engine.grammar.rule import Rule
from engine.grammar.weights import (
    CDEC_SCORE_PREFIX,
    DISTORTION_FEATURE,
    FALLBACK_FEATURE,
    JOSHUA_SCORE_PREFIX,
    UnmatchedWeight,
    Weights,
)

_MOSES_REORDERING = "LexicalReordering0"
_match_table_score = re.compile(
    r"(?:TranslationModel|PhraseDictionaryMemory)0(?:_(\d+))?|tm_(?!glue_)\w+?_(\d+)"
).fullmatch


class LanguageModelNames(NamedTuple):
    name: str
    unknown_name: str | None = None
    scale: float = 1.0


class GrammarRulePenalty(RuleFeature):
    """Counts the rules that are neither glue nor fallback rules, as Joshua's `PhrasePenalty`."""

    feature_names = ("PhrasePenalty",)

    def score_rule(self, rule: Rule) -> Mapping[str, float]:
        is_added = FALLBACK_FEATURE in rule.features or rule.source.label == GLUE.source
        return {} if is_added else {self.feature_names[0]: 1.0}


def find_language_model_names(weights: Weights, index: int) -> LanguageModelNames:
    """Return the names under which `weights` has the language model with `index`, from 0."""
    own_name = f"lm{index + 1}" if index else "lm"
    candidates = [
        LanguageModelNames(own_name, "LanguageModel_OOV" if not index else f"{own_name}unk"),
        LanguageModelNames(f"lm_{index}", f"lm_{index}_oov"),
    ]
    for name in f"LM{index}", f"KENLM{index}":
        candidates.append(LanguageModelNames(name, None, MOSES_LM_SCALE))
        candidates.append(LanguageModelNames(f"{name}_0", f"{name}_1", MOSES_LM_SCALE))
    names = next((names for names in candidates if names.name in weights), candidates[0])
    return names if names.unknown_name in weights else names._replace(unknown_name=None)


def find_reordering_name(weights: Weights) -> str:
    return _MOSES_REORDERING if f"{_MOSES_REORDERING}_0" in weights else REORDERING_FEATURE


def infer_features(
    weights: Weights | None, grammar: Grammar, features: Sequence[Feature]
) -> list[Feature]:
    """Return the features that `weights` names, and that `grammar` and `features` lack.

    A system's configuration lists its features, so nothing is inferred for its grammar.
    """
    if not weights or grammar.provenance.conventions.tables:
        return []
    defined_names = {*grammar.feature_names}.union(*(item.feature_names for item in features))
    if weights.get(name := f"{_MOSES_REORDERING}_0") and name not in defined_names:
        raise UnmatchedWeight(
            f"there are weights for {_MOSES_REORDERING}, but no table; give one (--reordering)"
        )
    renamed = {renaming.original for renaming in list_renamings(features)}
    return [
        feature
        for feature in _list_candidates(weights, grammar)
        if not weights.keys().isdisjoint(feature.feature_names)
        and defined_names.isdisjoint(feature.feature_names)
        and not (
            isinstance(feature, RenamedFeature)
            and (feature.original in renamed or feature.original in weights)
        )
    ]


def _list_candidates(weights: Weights, grammar: Grammar) -> Iterator[Feature]:
    yield WordPenalty("WordPenalty", CDEC_WORD_VALUE)
    yield WordPenalty("WordPenalty0", -1.0)
    yield SourceWordPenalty("SourceWordPenalty", CDEC_WORD_VALUE)
    yield RulePenalty("PhrasePenalty0")
    yield GrammarRulePenalty()
    yield ArityPenalty()
    for name in "OOVPenalty", "UnknownWordPenalty0":
        yield RenamedFeature(FALLBACK_FEATURE, name, UNKNOWN_WORD_VALUE)
    for name in "Distortion", "Distortion0":
        yield RenamedFeature(DISTORTION_FEATURE, name)
    for name in "tm_glue_0", "TranslationModel1", "PhraseDictionaryMemory1":
        yield RenamedFeature("glue", name)
    lm_names = find_language_model_names(weights, 0)
    yield RenamedFeature("lm", lm_names.name, lm_names.scale)
    yield RenamedFeature("lmunk", lm_names.unknown_name or "lmunk")
    # `read_weights` gives these two the decoder's names, but cdec's rules may have them too.
    for original, name in ("Glue", "glue"), ("PassThrough", FALLBACK_FEATURE):
        if original in grammar.feature_names:
            yield RenamedFeature(original, name)
    yield from _list_table_scores(weights, grammar)


def _list_table_scores(weights: Weights, grammar: Grammar) -> Iterator[Feature]:
    """Yield the renamings of the grammar's unnamed scores to Moses' or Joshua's names."""
    for match in filter(None, map(_match_table_score, weights)):
        name, index = match[0], int(match[1] or match[2] or 0)
        factors = {get_score_name(index): 1.0, f"{JOSHUA_SCORE_PREFIX}{index}": 1.0}
        if grammar.provenance.sign_unknown and name.startswith("tm_"):
            factors[f"{CDEC_SCORE_PREFIX}{index}"] = -1.0
        if not index and get_score_name(index) in grammar.feature_names:
            factors |= {"p": 0.0, "w": 0.0}  # Those toolkits have penalties of their own instead.
        for original in sorted(factors.keys() & grammar.feature_names):
            yield RenamedFeature(original, name, factors[original])
