"""What a model reveals about one translation: its unknown words, rules and cause of error."""

from collections.abc import Sequence
from typing import NamedTuple

from engine.core.errors import SearchTooLarge, SentenceError
from engine.core.files import split_words
from engine.corpus.tree import get_input_words
from engine.grammar.categories import GLUE
from engine.grammar.weights import FALLBACK_FEATURE
from engine.search import NoParse, Translator
from engine.search.translator import Input
from workbench.explaining import compute_verdict

CAUSE_TITLES = {
    "unknown": "Unknown word",
    "unreachable": "Unreachable",
    "search": "Search error",
    "model": "Model error",
    "failed": "No output",
    "undetermined": "Undetermined",
    "correct": "Correct",
}
CAUSE_DESCRIPTIONS = {
    "unknown": "No rule translates a source word, and the reference does not copy it.",
    "unreachable": "No derivation yields the reference.",
    "search": "The reference scores higher than the output, but the search pruned it.",
    "model": "The reference is derivable, but the model scores the output higher.",
    "failed": "The input is empty or has no parse.",
    "undetermined": "Forced decoding of the reference exceeded a size limit.",
    "correct": "The output equals the reference.",
}


class Diagnosis(NamedTuple):
    cause: str | None
    """A key of `CAUSE_TITLES`, or None if there is no reference."""
    unknown_words: tuple[str, ...] = ()
    rules: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """The text and the target words of each rule application. Plain tuples pickle fastest."""


def diagnose_sentence(
    translator: Translator,
    source: Input | None,
    output: str,
    reference: str | None,
    decoder: str | None = None,
    beam: int | None = None,
) -> Diagnosis | None:
    """Diagnose `output` as the translation of `source`.

    Return None if `translator` translates `source` differently, and so cannot explain `output`.
    """
    uncovered_words: tuple[str, ...] = ()
    try:
        source = source and translator.interpret_input(source)  # Parse it only once.
        derivation = translator.translate(source, decoder, beam) if source else None
    except SentenceError as error:
        derivation, uncovered_words = None, error.unknown if isinstance(error, NoParse) else ()
    if (derivation.tokenized_text if derivation else "") != output:
        if not (derivation and derivation.formatter and _has_same_letters(derivation.text, output)):
            return None
        reference = reference and translator.read_targets([reference])[0]
    if derivation is None:
        source_words = get_input_words(translator.read_input(source or ()))
        known_words = translator.original.names  # These include the words of target sides.
        unknown_words = uncovered_words or tuple(
            word for word in source_words if word not in known_words
        )
        if reference is not None and not split_words(reference):
            return Diagnosis("correct", unknown_words)
        return Diagnosis("unknown" if unknown_words else "failed", unknown_words)
    copied_words, rule_uses = list[str](), []
    for _, rule, _ in derivation.applications:
        if FALLBACK_FEATURE in rule.features:
            copied_words += rule.source.words
        elif rule.source.label != GLUE.source:
            rule_uses.append((str(rule), rule.target.words))
    diagnosis = Diagnosis(None, tuple(dict.fromkeys(copied_words)), tuple(rule_uses))
    if reference is None:
        return diagnosis
    reference_words = split_words(reference)
    if cause := find_evident_cause(derivation.words, reference_words, copied_words):
        return diagnosis._replace(cause=cause)
    assert source
    return diagnosis._replace(
        cause=_find_forced_cause(translator, source, reference_words, decoder, beam)
    )


def _has_same_letters(first: str, second: str) -> bool:
    return "".join(first.lower().split()) == "".join(second.lower().split())


def find_evident_cause(
    output_words: Sequence[str], reference_words: Sequence[str], unknown_words: Sequence[str]
) -> str | None:
    """Return the cause of error if it can be determined without forced decoding."""
    if tuple(output_words) == tuple(reference_words):
        return "correct"
    # Copying an unknown name or number is correct if the reference has it too.
    return "unknown" if any(word not in reference_words for word in unknown_words) else None


def _find_forced_cause(
    translator: Translator,
    source: Input,
    reference_words: Sequence[str],
    decoder: str | None,
    beam: int | None,
) -> str:
    try:
        return compute_verdict(translator, source, reference_words, decoder, beam)
    except SearchTooLarge:
        return "undetermined"
