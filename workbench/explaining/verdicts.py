"""Classifying why the decoder did not output an expected translation, with the evidence."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from engine.core.errors import SearchTooLarge, SentenceError
from engine.core.files import normalize_text, split_words
from engine.corpus.pairs import MAX_WORDS
from engine.corpus.word_lattice import WordLattice
from engine.forest.derivation import Derivation
from engine.forest.forest import Forest
from engine.forest.kbest import find_best_derivations
from engine.grammar import Edits
from engine.search import Decoder, NoParse, Translator
from engine.search.forced.bleu_estimate import compute_sentence_bleu
from engine.search.forced.oracle import find_oracle_choices
from engine.search.translator import Input
from workbench.explaining.losses import Loss, find_loss
from workbench.explaining.suggestions import suggest_rules
from workbench.forced_decoding import (
    Gaps,
    build_forced_derivation,
    build_unpruned_forest,
    find_forced_choices,
    has_cut_cycles,
)
from workbench.replay import replay

VERDICTS = ("found", "unreachable", "model", "search")

_TOLERANCE = 1e-4
_MAX_BEAM, _MAX_HYPEREDGES = 50_000, 1_000_000
"""Beam doubling stops at this beam, or after a search with this many hyperedges."""
_CUT_CYCLES_PROBLEM = "cycles were cut, so the expected translation may have a better derivation"
_NO_BRIDGES_PROBLEM = "there is no rule to suggest; bitext parsing (biparse) shows why"
_LATTICE_PROBLEM = "rules are not suggested for a lattice; explain one of its paths as a sentence"


class WordScore(NamedTuple):
    word: str
    score: float
    order: int
    """The order of the n-gram that the language model used, or 0 for an unknown word."""


class Candidate(NamedTuple):
    text: str
    score: float
    features: dict[str, float]
    rules: list[str]
    """The rules of the derivation, in target order."""
    words: list[WordScore]

    @staticmethod
    def from_derivation(derivation: Derivation) -> Candidate:
        lm, words = derivation.forest.rules.scorer.model, []
        if lm is not None:
            text = " ".join(map(lm.get_stored_form, derivation.words))
            scored = zip((*derivation.words, "</s>"), lm.full_scores(text), strict=True)
            words = [
                WordScore(word, score, 0 if is_unknown else order)
                for word, (score, order, is_unknown) in scored
            ]
        rules = [str(rule) for _, rule, _ in derivation.applications]
        return Candidate(
            derivation.tokenized_text, derivation.score, derivation.features, rules, words
        )


class WeightChange(NamedTuple):
    """A change of one weight: beyond `limit`, the expected derivation beats the decoder's."""

    feature: str
    weight: float
    limit: float
    beyond: float
    """A rounded weight just beyond `limit`."""
    translation: str = ""
    """The decoder's output with that weight."""


class WiderBeam(NamedTuple):
    beam: int
    text: str
    """The expected translation, or one that scores at least as well."""


@dataclass(frozen=True)
class Explanation:
    verdict: str
    expected: str
    found: Candidate | None = None
    forced: Candidate | None = None
    """The best derivation of the expected translation."""
    problem: str | None = None
    """The reason that the usual evidence for the verdict is missing."""
    gaps: Gaps | None = None
    change: WeightChange | None = None
    loss: Loss | None = None
    wider_beam: WiderBeam | None = None
    closest: Closest | None = None
    """For an unreachable translation, the reachable one that is closest to it."""


class Closest(NamedTuple):
    explanation: Explanation
    """Why the decoder does or does not output the closest translation, which is its `expected`."""
    bleu: float
    """The BLEU+1 of the closest translation against the unreachable one, from 0 to 100."""
    found_bleu: float
    """The same score for the decoder's output."""


class _Query(NamedTuple):
    translator: Translator
    source: Input
    decoder: Decoder
    beam: int | None

    def translate(self) -> Derivation:
        return self.translator.translate(self.source, self.decoder.name, self.beam)


class _Diagnosis(NamedTuple):
    """A verdict on `words`, with the derivations and the unpruned forest that support it."""

    verdict: str
    words: tuple[str, ...]
    best: Derivation | None = None
    forest: Forest | None = None
    forced: Derivation | None = None
    problem: str | None = None


def compute_verdict(
    translator: Translator,
    source: Input,
    expected: str | Sequence[str],
    decoder: str | None = None,
    beam: int | None = None,
) -> str:
    """Return the verdict of `explain`, at the cost of one search and one forced decoding."""
    query = _Query(translator, source, translator.get_decoder(decoder), beam)
    return _diagnose(query, expected).verdict


def explain(
    translator: Translator,
    source: Input,
    expected: str | Sequence[str],
    decoder: str | None = None,
    beam: int | None = None,
) -> Explanation:
    """Explain why `decoder` does or does not translate `source` as `expected`.

    Raise `SearchTooLarge` if a search exceeds its limits before the verdict is known.
    """
    translator = translator.with_sentence_grammars(source)
    query = _Query(translator.for_inputs([source]), source, translator.get_decoder(decoder), beam)
    return _collect_evidence(query, _diagnose(query, expected))


def _diagnose(query: _Query, expected: str | Sequence[str]) -> _Diagnosis:
    translator, source, decoder, _ = query
    words = (
        split_words(expected) if isinstance(expected, str) else tuple(map(normalize_text, expected))
    )
    if isinstance(expected, str) and translator.codec:
        words = translator.codec.encode_target(words)
    try:
        best = query.translate()
    except SearchTooLarge:
        raise
    except SentenceError as error:
        return _Diagnosis("unreachable", words, problem=str(error))
    if best.words == words:
        return _Diagnosis("found", words, best)
    diagnosis = _diagnose_in_forest(build_unpruned_forest(translator, source, decoder), words, best)
    assert diagnosis.forest
    if (
        diagnosis.forced is None
        and has_cut_cycles(diagnosis.forest)
        and _may_derive(translator, source, words)
    ):
        forest = build_unpruned_forest(translator, source, decoder, may_cut_cycles=False)
        return _diagnose_in_forest(forest, words, best)
    return diagnosis


def _diagnose_in_forest(forest: Forest, words: tuple[str, ...], best: Derivation) -> _Diagnosis:
    if (choices := find_forced_choices(forest, words)) is None:
        return _Diagnosis("unreachable", words, best, forest)
    forced = build_forced_derivation(forest, choices)
    verdict = "model" if forced.score <= best.score + _TOLERANCE else "search"
    return _Diagnosis(verdict, words, best, forest, forced)


def _collect_evidence(query: _Query, diagnosis: _Diagnosis) -> Explanation:
    verdict, words, best, forest, derivation, problem = diagnosis
    found = Candidate.from_derivation(best) if best else None
    explanation = Explanation(verdict, " ".join(words), found, problem=problem)
    if best is None or forest is None:
        return explanation
    if derivation is None:
        return _explain_unreachable(query, explanation, forest, words, best)
    translator, source, decoder, beam = query
    forced = Candidate.from_derivation(derivation)
    explanation = replace(explanation, forced=forced)
    if verdict == "model":
        if change := _find_min_weight_change(translator, best.score, best.features, forced):
            reweighted = translator.edited(Edits({change.feature: change.beyond}))
            output = query._replace(translator=reweighted).translate()
            change = change._replace(translation=output.tokenized_text)
        problem = _CUT_CYCLES_PROBLEM if has_cut_cycles(forest) else None
        return replace(explanation, change=change, problem=problem)
    if not decoder.is_exact:
        return replace(explanation, problem=f"{decoder.name} does not rank by the model score")
    loss, problem = _trace_loss(translator, source, words, decoder, beam, forced.score)
    initial_beam = beam or decoder.default_beam or 1
    wider_beam = _find_wider_beam(translator, source, decoder, initial_beam, forced.score)
    return replace(explanation, loss=loss, problem=problem, wider_beam=wider_beam)


def _explain_unreachable(
    query: _Query, explanation: Explanation, forest: Forest, words: Sequence[str], best: Derivation
) -> Explanation:
    """Add the suggested rules and the closest translation, as far as the search limits allow."""
    if len(words) > MAX_WORDS:
        problem = (
            f"the expected translation has {len(words):,} words, and the limit is {MAX_WORDS:,}"
        )
        return replace(explanation, problem=problem)
    try:
        if _is_lattice(query.translator, query.source):
            explanation = replace(explanation, problem=_LATTICE_PROBLEM)
        elif gaps := suggest_rules(query.translator, query.source, query.decoder, forest, words):
            explanation = replace(explanation, gaps=gaps)
        else:
            explanation = replace(explanation, problem=_NO_BRIDGES_PROBLEM)
        return replace(explanation, closest=_find_closest(query, forest, words, best))
    except SearchTooLarge as error:
        return replace(explanation, problem=str(error))


def _find_closest(
    query: _Query, forest: Forest, reference: Sequence[str], best: Derivation
) -> Closest:
    """Explain the oracle translation, or the decoder's output `best` if that is as close."""
    words = build_forced_derivation(forest, find_oracle_choices(forest, reference)).words
    bleu, found_bleu = (compute_sentence_bleu(text, reference) for text in (words, best.words))
    if bleu <= found_bleu + _TOLERANCE:
        diagnosis, bleu = _Diagnosis("found", best.words, best), found_bleu
    else:
        diagnosis = _diagnose_in_forest(forest, words, best)
    return Closest(_collect_evidence(query, diagnosis), bleu, found_bleu)


def _is_lattice(translator: Translator, source: Input) -> bool:
    return isinstance(translator.read_input(source), WordLattice)


def _may_derive(translator: Translator, source: Input, words: Sequence[str]) -> bool:
    """Return False if bitext parsing proves that `source` cannot be translated as `words`.

    Bitext parsing admits every derivation that translation does.
    """
    if _is_lattice(translator, source):
        return True
    with suppress(SearchTooLarge):
        try:
            translator.with_unbinarized_rules().biparse(source, words)
        except NoParse:
            return False
    return True


def _find_min_weight_change(
    translator: Translator, best_score: float, best_features: dict[str, float], forced: Candidate
) -> WeightChange | None:
    """Return the smallest change to one weight that makes `forced` reach `best_score`."""
    differences = {
        name: forced.features.get(name, 0) - best_features.get(name, 0)
        for name in forced.features | best_features
    }
    name = max(sorted(differences), key=lambda feature: abs(differences[feature]))
    if abs(differences[name]) < _TOLERANCE:
        return None
    weight = translator.weights.get(name, 0.0)
    limit = weight + max(best_score - forced.score, 0) / differences[name]
    return WeightChange(
        name, weight, limit, round(limit + math.copysign(2e-4, differences[name]), 4)
    )


def _trace_loss(
    translator: Translator,
    source: Input,
    words: Sequence[str],
    decoder: Decoder,
    beam: int | None,
    score: float,
) -> tuple[Loss | None, str | None]:
    """Return where the search lost `words`, or else the reason that no step can be shown."""
    forest = translator.prepare_search(source, decoder.name, beam)[2]
    choices = find_forced_choices(forest, words)
    if (
        choices is None
        or (expected := build_forced_derivation(forest, choices)).score < score - _TOLERANCE
    ):
        return None, "the parser pruned one of its edges, before the search began"
    try:
        _, recording = translator.record(source, decoder.name, beam)
    except SearchTooLarge as error:
        return None, str(error)
    if recording.window.total > 1:
        return None, "the search is too long to look for its step; lower the beam"
    return find_loss(replay(recording, translator.grammar), forest, choices, expected), None


def _find_wider_beam(
    translator: Translator, source: Input, decoder: Decoder, beam: int, score: float
) -> WiderBeam | None:
    """Double `beam` until the search reaches `score`. Return None if a limit comes first."""
    with suppress(SearchTooLarge):
        while (beam := 2 * beam) <= _MAX_BEAM:
            forest = translator.search(source, decoder.name, beam)
            [best] = find_best_derivations(forest, 1)
            if best.score >= score - _TOLERANCE:
                return WiderBeam(beam, best.tokenized_text)
            if sum(forest.work.hyperedges) + forest.work.hook_steps > _MAX_HYPEREDGES:
                break
    return None
