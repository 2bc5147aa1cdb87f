"""Finds the variables of a typed grammar that were probably mistyped."""

from collections import Counter
from collections.abc import Collection, Iterator

from engine.grammar.dialects.textbook_reader import is_textbook_line, split_index
from engine.grammar.notations import format_subscript
from engine.grammar.rule import Rule, Variable

_COMMON_LABELS = frozenset(
    [
        "S",
        "X",
        "N",
        "V",
        "P",
        "A",
        "D",
        "NP",
        "VP",
        "PP",
        "AP",
        "DP",
        "IP",
        "CP",
        "DT",
        "NN",
        "VB",
        "JJ",
        "IN",
        "ADJP",
        "ADVP",
        "SBAR",
        "Det",
        "Adj",
        "Adv",
    ]
)
_ATTACHED_PUNCTUATION = ",⟨⟩〈〉<>"


def describe_forgotten_variables(rule: Rule, line: str, labels: Collection[str]) -> Iterator[str]:
    """Yield a warning for each word of `rule` that looks like one of `labels` or like a variable.

    `line` is the rule's text. A word that it quotes is meant as a word.
    """
    words = {word: word.strip(_ATTACHED_PUNCTUATION) for side in rule.sides for word in side.words}
    counts = Counter(words[word] for side in rule.sides for word in side.words)
    for token, word in {token: word for word, token in words.items()}.items():
        indexed = split_index(token)
        label = indexed.label if indexed else token
        if not label[:1].isupper():
            continue
        # "A" and "I" are also words, so a bare letter must occur twice, as a variable does.
        is_known = label in labels and (len(label) > 1 or indexed is not None)
        is_plausible = (
            label in labels or label in _COMMON_LABELS or (indexed and indexed.is_typeset)
        )
        if (is_known or (is_plausible and counts[token] > 1)) and f'"{word}"' not in line:
            number = indexed.number if indexed else 1
            variable = f"[{label}:{number}]" if indexed else f"[{label}]"
            if is_textbook_line(line):
                variable = f"{label}{format_subscript(number)}" if indexed else f"{label}1"
            remedy = f'write {variable} for a variable, or "{word}" for a word'
            yield f"{word} is read as a word; {remedy}"


def describe_crossed_indices(rule: Rule, line: str) -> Iterator[str]:
    """Yield a warning for each index of a textbook `line` with one head that links two labels."""
    if is_textbook_line(line) and rule.source.label == rule.target.label:
        for leaf in rule.target.leaves:
            if isinstance(leaf, Variable) and (label := rule.tails[leaf.child]) != leaf.label:
                yield f"an index links {label} to {leaf.label}; linked nonterminals share an index"
