"""Inputs in the `<seg>` markup of cdec and Joshua, which may name grammars of their own."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

_match_markup = re.compile(r"\s*<seg(\s[^>]*)?>(.*?)(?:</seg\s*>)?\s*", re.DOTALL).fullmatch
_GRAMMAR_ATTRIBUTE = re.compile(r"""(\sgrammar\d*\s*=\s*)(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")


class Segment(tuple[str, ...]):
    """The words of a sentence after its markup and its escapes were removed."""

    grammar_paths: tuple[Path, ...] = ()
    """The grammars that only this sentence uses."""

    @staticmethod
    def from_words(words: Iterable[str], grammar_paths: tuple[Path, ...]) -> Segment:
        segment = Segment(words)
        segment.grammar_paths = grammar_paths
        return segment


class UntokenizedText(tuple[str, ...]):
    """The space-separated parts of a sentence, which each translator tokenizes in its own way."""


def has_markup(text: str) -> bool:
    return _match_markup(text) is not None


def parse_segment(text: str) -> tuple[str, tuple[Path, ...]]:
    """Return `text` without any markup, and the grammars that the markup names.

    >>> text, paths = parse_segment('<seg id="0" grammar="g1" grammar1=g2>a b</seg>')
    >>> text, [path.name for path in paths]
    ('a b', ['g1', 'g2'])
    """
    if not (markup := _match_markup(text)):
        return text, ()
    return markup[2], tuple(map(_get_path, _GRAMMAR_ATTRIBUTE.finditer(markup[1] or "")))


def format_segment(text: str, grammar_paths: Sequence[Path]) -> str:
    """Return `text` with the markup that names `grammar_paths`, if there are any."""
    attributes = "".join(
        f' grammar{index or ""}="{path}"' for index, path in enumerate(grammar_paths)
    )
    return f"<seg{attributes}>{text}</seg>" if attributes else text


def replace_grammar_paths(text: str, convert: Callable[[Path], Path]) -> str:
    """Return `text` with `convert` applied to the paths in its markup."""
    if not has_markup(text):
        return text
    tag, separator, rest = text.partition(">")
    tag = _GRAMMAR_ATTRIBUTE.sub(lambda match: f'{match[1]}"{convert(_get_path(match))}"', tag)
    return tag + separator + rest


def get_grammar_paths(source: object) -> tuple[Path, ...]:
    """Return the grammars of the input `source`, which is parsed or still text."""
    if isinstance(source, str):
        return parse_segment(source)[1]
    return source.grammar_paths if isinstance(source, Segment) else ()


def _get_path(attribute: re.Match[str]) -> Path:
    return Path(attribute[2] or attribute[3] or attribute[4] or "")
