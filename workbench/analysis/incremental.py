"""Finds the sentences that a change of rule edits can affect, so that only they are decoded again.

A rule applies only to an input that has all of its source words.
"""

from collections.abc import Sequence

from engine.core.escapes import unescape_moses, unescape_word
from engine.core.files import split_tokens
from engine.corpus.plf import is_lattice
from engine.corpus.segments import get_grammar_paths
from engine.grammar import Grammar
from engine.lm.model import BEGIN, END
from workbench.analysis.translated_file import TranslatedFile, get_search_key


def get_grammar_signature(grammar: Grammar) -> str | None:
    """Return the properties of `grammar` that select how every input is parsed.

    Return None for a binarized grammar, whose rules share parts with those for other words.
    """
    return None if grammar.shape.virtual_symbols else repr((grammar.shape, grammar.provenance))


def find_affected_sentences(run: TranslatedFile, previous: TranslatedFile | None) -> Sequence[int]:
    """Return the indices of the inputs whose results in `run` can differ from `previous`."""
    if (
        previous is None
        or run.grammar_signature is None
        or run.settings.binarize not in (None, "none")
        or _get_invariants(run) != _get_invariants(previous)
    ):
        return range(len(run.sources))
    new, old = run.model.edits, previous.model.edits
    changed_rules = ({*new.added} ^ {*old.added}) | ({*new.disabled} ^ {*old.disabled})
    word_sets = [set(rule.source.words) for rule in changed_rules]

    def is_affected(index: int) -> bool:
        if get_grammar_paths(text := run.input_texts[index]):  # The fingerprint omits those files.
            return True
        if is_lattice(text):  # Its source has the words of only one path.
            return bool(word_sets)
        return any(map(_collect_matchable_words(run.sources[index]).issuperset, word_sets))

    return list(filter(is_affected, range(len(run.sources))))


def _collect_matchable_words(source: str) -> set[str]:
    """Return the words that a rule may match in `source`, under any toolkit's conventions."""
    words = split_tokens(source)
    return {BEGIN, END, *words, *map(unescape_moses, words), *map(unescape_word, words)}


def _get_invariants(run: TranslatedFile) -> tuple[object, ...]:
    return (
        (run.fingerprint, run.grammar_signature, run.model.weights),
        (get_search_key(run.settings), run.request),
        (run.sources, run.input_texts, run.references),
    )
