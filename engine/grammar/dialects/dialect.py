"""The record that describes a grammar file format to the rest of the program."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from engine.core.files import FilePath
from engine.grammar.dialects.sample import Sample
from engine.grammar.dialects.text import TextDialect
from engine.grammar.grammar import Grammar


class Detector(NamedTuple):
    """A test of whether a file is in a dialect.

    A false positive could silently misread a file, so a test should need most lines of the sample.
    """

    matches: Callable[[Sample], bool]
    priority: int = 100
    """Detectors run from the highest priority down, and the first match decides.

    The default precedes the built-in detectors, so it suits a syntax that no other dialect has.
    """


class NativeLine(NamedTuple):
    text: str
    number: int | None = None
    """The line of the original file, from 1, if it is known."""


class BinaryFormat(NamedTuple):
    """The reader and the writer of a format whose files start with the bytes `magic`."""

    magic: bytes
    read: Callable[[FilePath, BinaryIO], Grammar]
    write: Callable[[Grammar, BinaryIO], None]


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """A grammar file format. It has one of `variants`, `binary_format` and `convert_to_native`."""

    name: str
    """The value of `--from`, of `--to`, and of `dialect` in a project file."""
    title: str
    """The name of the file type in the window's export dialog."""
    variants: tuple[TextDialect, ...] = ()
    """The line formats, with the most general last. The first applicable one writes a grammar."""
    select_variant: Callable[[Sample], TextDialect] | None = None
    """Returns the line format that reads a file. The default is the last of `variants`."""
    binary_format: BinaryFormat | None = None
    convert_to_native: Callable[[str, FilePath], list[NativeLine]] | None = None
    """Converts the text of a file, given its path, to the native notation."""
    format_lines: Callable[[Grammar], Iterable[str]] | None = None
    """Writes a dialect that has `convert_to_native`, which is otherwise only read."""
    detectors: tuple[Detector, ...] = ()
    """A text dialect without detectors is read only when it is named."""
    offers_flattening: bool = False
    """Whether the export dialog also lists the dialect with trees flattened."""
    flattened_label: str | None = None
    """The label of the string side after flattening rules that have a tree on the other side."""
    stores_provenance: bool = False
    stores_counts: bool = True
    stores_links: bool = True
    list_export_warnings: Callable[[Grammar], list[str]] = lambda _: []
    """Returns the warnings on writing a grammar that the `stores_` fields do not imply."""

    @property
    def is_writable(self) -> bool:
        return bool(self.variants or self.binary_format or self.format_lines)

    def select_read_variant(self, sample: Sample) -> TextDialect:
        """Return the line format that reads the file that starts with `sample`."""
        return self.select_variant(sample) if self.select_variant else self.variants[-1]

    def select_write_variant(self, grammar: Grammar) -> TextDialect:
        """Return the first of `variants` that applies to `grammar`, or else the last."""
        applicable = (variant for variant in self.variants if variant.is_applicable(grammar))
        return next(applicable, self.variants[-1])
