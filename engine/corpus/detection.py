"""Detects whether a file has text, trees, lattices or forests. An ambiguous file is rejected."""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from engine.core.errors import EspalierError, InputError
from engine.core.files import SPACE, FilePath, split_tokens
from engine.corpus.brackets import parse_brackets
from engine.corpus.conllu import starts_conllu
from engine.corpus.egret import starts_egret
from engine.corpus.layout import TREE_PREFIX, is_markup, join_tree_lines, match_tree_prefix
from engine.corpus.plf import is_lattice

TEXT, TREES, LATTICES, FORESTS = "text", "trees", "lattices", "forests"
CORPUS_FORMATS = (TEXT, TREES)
INPUT_FORMATS = (*CORPUS_FORMATS, LATTICES, FORESTS)
"""The formats of a file that is translated. A file of lattices may also have plain sentences."""

_SAMPLED_LINE_COUNT = 50
# A sentence may start with "( applause )", but not with two brackets or one joined to a label.
_BRACKETED = re.compile(
    rf"\s*{TREE_PREFIX}\((?:\s*[()]|[^\s()]+(?:\s*\(|\s*$|\s.*\)\s*$))", re.ASCII
).match
_OPENS_NODE = re.compile(rf"\s*{TREE_PREFIX}\((?:\s*[()]|[^\s()])", re.ASCII).match
_SPACED_TREE = re.compile(r"\( (?:[A-Z]+\d? )?\( [A-Z]+ .*\) \)$").match
_XML_NODE = re.compile(r"\s*(<tree\s|</tree>)", re.ASCII).match
_LABELS = re.compile(r"\(([^\s()]+)", re.ASCII).findall
_CATEGORY = re.compile(r"@?[A-Z](?:[A-Z\W\d_].*)?").fullmatch
_ROOT_LABELS = frozenset(("ROOT", "TOP", "SENT", "S", "S1", "IP", "NP", "VP", "PP", "X"))
_TREEBANK_LABEL = re.compile(
    r"(ROOT|TOP|SENT|FRAG|S|S1|X|[A-Z]{1,4}P|N|NN[A-Z]?|V|V[BV][A-Z]?|DT|JJ)\b"
).match
_NESTED_CATEGORIES = re.compile(r"\([A-Z]*\d? ?\([A-Z]+ .*\) ?\)").fullmatch

_CONVERT = "convert it to bracketed trees, CoNLL-U or plain text"
_FOREST = "give one tree for each sentence, or forests in Egret's format"
_EGRET_HEADER = "start each forest with 'sentence 1 :' and a line of its words"
_UNSUPPORTED_FORMATS = (
    (re.compile(r"#(BOS\s+\d|FORMAT\s+\d|BOT\s+[A-Z])"), "the Negra export format", _CONVERT),
    (
        re.compile(r"<(\?xml|!DOCTYPE|(src|ref|tst)set|doc id|corpus)\b"),
        "XML or SGML",
        _CONVERT,
    ),
    (re.compile(r"\S+\[\d+,\d+\]\s+=>\s"), "an Egret forest with no header", _EGRET_HEADER),
    (re.compile(r'\{?\s*"(nodes|edges|rules)"\s*:\s*\[|\{.*"edges"\s*:'), "a JSON forest", _FOREST),
)


class Lexicon(NamedTuple):
    """What a model or a related file knows, which can decide whether brackets are words."""

    words: Container[str] = ()
    has_label: Callable[[str], bool] = lambda _: False


class FormatHint(NamedTuple):
    """What is known about a file before it is read."""

    declared_format: str | None = None
    role: str = "input"
    """`input`, `reference`, `source` or `target`, which names the option that declares it."""
    lexicon: Lexicon = Lexicon()


NO_HINT = FormatHint()


class AmbiguousFormat(InputError):
    """The file for `role` could hold either text or trees."""

    def __init__(self, path: FilePath, line: int | None, evidence: str, role: str) -> None:
        remedy = f"specify the format (--{role}-format {TEXT} or --{role}-format {TREES})"
        super().__init__(path, line, f"{evidence}, so the file could be text or trees; {remedy}")
        self.args, self.evidence, self.role = (path, line, evidence, role), evidence, role


def check_corpus_format(name: str | None) -> None:
    if name not in (None, *INPUT_FORMATS):
        choices = f"{', '.join(INPUT_FORMATS[:-1])} or {INPUT_FORMATS[-1]}"
        raise EspalierError(f"the format of a file must be {choices}, got {name!r}")


def detect_format(path: FilePath, lines: Sequence[str], hint: FormatHint) -> str:
    """Return one of `INPUT_FORMATS` for the `lines` of `path`, or raise `InputError`."""
    check_corpus_format(hint.declared_format)
    if hint.declared_format in (TEXT, LATTICES, FORESTS):
        return hint.declared_format
    if starts_egret(lines):
        return FORESTS
    stripped = ((number, line.strip(SPACE)) for number, line in enumerate(lines, 1))
    sample = dict(islice(((n, text) for n, text in stripped if text), 4 * _SAMPLED_LINE_COUNT))
    texts = [text for text in sample.values() if not is_markup(text)][:_SAMPLED_LINE_COUNT]
    _check_supported(path, sample.items(), hint.role)
    if not hint.declared_format and any(map(is_lattice, lines)):
        _check_has_no_tree(path, enumerate(lines, 1), hint)
        return LATTICES
    if hint.declared_format or starts_conllu(lines) or _is_majority(_XML_NODE, texts):
        return TREES
    if _is_majority(_SPACED_TREE, texts):
        raise AmbiguousFormat(path, min(sample), "each bracket is a token of its own", hint.role)
    if not is_bracketed(texts):
        _check_has_no_tree(path, enumerate(lines, 1), hint)
        return TEXT
    if detected_format := _classify_brackets(texts, hint.lexicon):
        return detected_format
    for line, text in join_tree_lines(lines).records[:_SAMPLED_LINE_COUNT]:
        if _is_well_formed(text):
            raise AmbiguousFormat(path, line, _describe_ambiguity(text), hint.role)
    return TEXT


def check_still_text(path: FilePath, records: Sequence[tuple[int, str]], hint: FormatHint) -> None:
    """Raise `InputError` if later `records` of a stream that began as text are something else."""
    _check_supported(path, records[:_SAMPLED_LINE_COUNT], hint.role)
    _check_has_no_tree(path, records, hint)


def is_bracketed(texts: Iterable[str]) -> bool:
    """Return whether most of the non-empty `texts` have the brackets of a tree."""
    return _is_majority(_BRACKETED, islice(filter(None, texts), _SAMPLED_LINE_COUNT))


def is_tree(text: str, hint: FormatHint = NO_HINT) -> bool:
    """Return whether `text` is one tree. `hint.declared_format` decides only if it could be either.

    >>> is_tree("(S (NP I) (VP ran)"), is_tree("( applause )"), is_tree("(laughs) we drank tea")
    (True, False, False)
    """
    if _XML_NODE(text) or starts_conllu(text.split("\n")):
        return True
    if not _OPENS_NODE(text):
        return False
    if detected_format := _classify_brackets([text], hint.lexicon) or hint.declared_format:
        return detected_format == TREES
    if _is_well_formed(text):
        remedy = "as text it needs spaces around its brackets, or the input format `text`"
        raise EspalierError(f"{_describe_ambiguity(text)}; {remedy}")
    return False


def _classify_brackets(texts: Sequence[str], lexicon: Lexicon) -> str | None:
    """Return the format of bracketed `texts`, or None if their labels do not show it."""
    tokens = [token for text in texts for token in split_tokens(text) if token.startswith("(")]
    if _is_majority(lexicon.words.__contains__, tokens):
        return TEXT
    labels = [label for text in texts for label in _LABELS(text)]
    alphabetic = [label for label in labels if any(map(str.isalpha, label))]
    is_flat = all(text.count("(") == 1 for text in texts)
    has_phrases = any(len(split_tokens(text)) > 2 for text in texts)
    is_sentence_like = is_flat and has_phrases and not _ROOT_LABELS.issuperset(labels)
    is_syntax = _is_majority(_CATEGORY, alphabetic) and any(map(_TREEBANK_LABEL, labels))
    if not labels or (is_syntax and not is_sentence_like):
        return TREES
    return TREES if _is_majority(lexicon.has_label, labels) else None


def _describe_ambiguity(text: str) -> str:
    return f"{text[:40]!r} has the brackets of a tree, and labels that may be words"


def _is_well_formed(text: str) -> bool:
    prefix = match_tree_prefix(text)
    try:
        return bool(prefix and parse_brackets(text[prefix.end() :]))
    except ValueError:
        return False


def _is_majority(predicate: Callable[[str], object], items: Iterable[str]) -> bool:
    return sum(1 if predicate(item) else -1 for item in items) > 0


def _check_supported(path: FilePath, sample: Iterable[tuple[int, str]], role: str) -> None:
    for line, text in sample:
        for pattern, name, remedy in _UNSUPPORTED_FORMATS:
            if pattern.match(text):
                cause = f"the file is {name}, which Espalier does not read; {remedy}"
                raise InputError(path, line, f"{cause} (--{role}-format {TEXT} reads it as is)")


def _check_has_no_tree(path: FilePath, lines: Iterable[tuple[int, str]], hint: FormatHint) -> None:
    for number, line in lines:
        if not ("(" in line[:3] and _NESTED_CATEGORIES(text := line.strip(SPACE))):
            continue
        if _classify_brackets([text], hint.lexicon) == TREES and _is_well_formed(text):
            evidence = "this line is a tree, and most others are not"
            raise AmbiguousFormat(path, number, evidence, hint.role)
