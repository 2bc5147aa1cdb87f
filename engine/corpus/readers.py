"""Reads files of sentences, trees, lattices or forests as records, one for each sentence pair."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from engine.core.errors import InputError
from engine.core.files import SPACE, FilePath, normalize_text, read_entry_lines, split_tokens
from engine.corpus.brackets import parse_brackets
from engine.corpus.conllu import ConlluRowError, parse_conllu, starts_conllu
from engine.corpus.detection import (
    FORESTS,
    LATTICES,
    NO_HINT,
    TEXT,
    TREES,
    FormatHint,
    detect_format,
)
from engine.corpus.egret import join_egret_lines, parse_egret
from engine.corpus.layout import (
    Layout,
    Record,
    join_conllu_lines,
    join_tree_lines,
    match_tree_prefix,
)
from engine.corpus.moses_xml import parse_xml
from engine.corpus.parse_forest import ParseForest
from engine.corpus.plf import is_lattice, parse_lattice
from engine.corpus.tree import Tree, get_input_words
from engine.corpus.word_lattice import WordLattice

AS_TEXT, AS_TREES = FormatHint(TEXT), FormatHint(TREES)

RecordInput = Tree | ParseForest | WordLattice | tuple[str, ...] | None
"""The content of a record, which is None for a failed parse."""


@dataclass(frozen=True)
class Records:
    """A file's records, without the blank ones at its end."""

    path: FilePath
    records: list[Record]
    file_format: str = TEXT
    trailing_blanks: Sequence[Record] = ()
    ambiguous_line: int | None = None
    is_last_complete: bool = True

    @staticmethod
    def from_lines(
        path: FilePath, lines: Sequence[str], hint: FormatHint = NO_HINT, first_line: int = 1
    ) -> Records:
        """Group `lines`, which are numbered from `first_line`, into records."""
        if (file_format := detect_format(path, lines, hint)) == TREES:
            layout = (join_conllu_lines if starts_conllu(lines) else join_tree_lines)(lines)
        elif file_format == FORESTS:
            layout = join_egret_lines(lines)
        else:
            layout = Layout([Record(n, line.strip(SPACE)) for n, line in enumerate(lines, 1)])
        records, ambiguous_line, is_last_complete = layout
        if offset := first_line - 1:
            records = [Record(line + offset, text) for line, text in records]
            ambiguous_line = ambiguous_line and ambiguous_line + offset
        end = len(records)
        while end and not records[end - 1].text:
            end -= 1
        return Records(
            path, records[:end], file_format, records[end:], ambiguous_line, is_last_complete
        )

    @property
    def are_trees(self) -> bool:
        return self.file_format == TREES

    @property
    def trailing_blank_count(self) -> int:
        return len(self.trailing_blanks)

    def check_blank_lines(self) -> None:
        """Raise if a failed parse may be lost. A parallel file would show that by its length."""
        if self.ambiguous_line:
            cause = (
                "this blank line could be a failed parse; write that as (()), or delete the line"
            )
            raise InputError(self.path, self.ambiguous_line, cause)

    def check_unambiguous(self, role: str) -> None:
        """Raise if a record holds alternatives, which only a translator can choose among."""
        if self.file_format == LATTICES:
            line = next((line for line, text in self.records if is_lattice(text)), None)
            cause = "the file has word lattices, which can only be translated; give plain sentences"
            raise InputError(self.path, line, f"{cause} (--{role}-format {TEXT} reads it as is)")
        if self.file_format == FORESTS:
            cause = "the file has Egret forests, which can only be translated; give trees or text"
            raise InputError(self.path, self[0].line, cause)

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: int) -> Record:
        return self.records[index] if index < len(self) else Record(index + 1, "")

    def get_tree(self, index: int, whole_labels: Container[str] = ()) -> Tree | None:
        line, text = self[index]
        if not text:
            return None
        try:
            if prefix := match_tree_prefix(text):
                return parse_brackets(text[prefix.end() :], whole_labels)
            if text.startswith("<tree"):
                return parse_xml(text)
            if text.startswith("#") or starts_conllu([text.partition("\n")[0]]) or "\n" in text:
                return parse_conllu(text)
        except ConlluRowError as error:
            raise InputError(self.path, line and line + error.args[1], error.args[0]) from None
        except ValueError as error:
            raise InputError(self.path, line, str(error)) from None
        cause = f"expected a tree such as (S (NP I) (VP ran)), found {text[:40]!r}"
        raise InputError(self.path, line, cause)

    def list_trees(self, whole_labels: Container[str] = ()) -> list[Tree | None]:
        return [self.get_tree(index, whole_labels) for index in range(len(self))]

    def get_input(self, index: int, whole_labels: Container[str] = ()) -> RecordInput:
        if self.are_trees:
            return self.get_tree(index, whole_labels)
        line, text = self[index]
        if self.file_format == FORESTS:
            return parse_egret(text, self.path, line, whole_labels) if text else None
        if self.file_format == LATTICES:
            if is_lattice(text) or text.startswith("((("):
                return parse_lattice(text, self.path, line)
            if text == "()":  # The lattice of an empty sentence.
                return ()
        return tuple(split_tokens(text))

    def iter_inputs(self, whole_labels: Container[str] = ()) -> Iterator[RecordInput]:
        return (self.get_input(index, whole_labels) for index in range(len(self)))

    def get_words(self, index: int) -> tuple[str, ...]:
        return tuple(get_input_words(self.get_input(index)))


def read_records(path: FilePath, hint: FormatHint = NO_HINT) -> Records:
    """Return the records of `path`. Only a file in the role `input` may hold alternatives."""
    file = Records.from_lines(path, read_entry_lines(path), hint)
    if hint.role != "input":
        file.check_unambiguous(hint.role)
    return file


def read_inputs(path: FilePath, hint: FormatHint = NO_HINT) -> Records:
    """Return the records of a file that is translated, and so must lose none."""
    (file := read_records(path, hint)).check_blank_lines()
    return file


def get_common_length(files: Sequence[Records]) -> int:
    """Return the record count of the parallel `files`. Raise `InputError` if one is too short."""
    longest = max(files, key=len)
    for file in files:
        if len(file) + file.trailing_blank_count < len(longest):
            cause = (
                f"the file ends after {len(file)} entries, but {longest.path} has {len(longest)}; "
                "entry N of each file must be the same sentence"
            )
            raise InputError(file.path, file[len(file) - 1].line if len(file) else 1, cause)
    return len(longest)


def read_trees(path: FilePath, whole_labels: Container[str] = ()) -> list[Tree | None]:
    """Return the trees in `path`, with None for each failed parse.

    Labels lose their function tags (NP-SBJ-1 reads as NP) unless they are in `whole_labels`.
    """
    (file := read_inputs(path, AS_TREES)).check_unambiguous("input")
    return file.list_trees(whole_labels)


def read_forests(path: FilePath, whole_labels: Container[str] = ()) -> list[ParseForest | None]:
    """Return the forests in the Egret file `path`, with None for each failed parse."""
    records = read_records(path, FormatHint(FORESTS)).records
    return [parse_egret(text, path, line, whole_labels) for line, text in records]


def read_sentences(path: FilePath, input_format: str | None = None) -> list[tuple[str, ...]]:
    """Return the words of each line of `path`, or of each tree if it contains trees.

    `input_format` is `text` or `trees`, for an ambiguous file.
    """
    file = read_records(path, FormatHint(input_format))
    file.check_unambiguous("input")
    return [file.get_words(index) for index in range(len(file))]


def parse_tree(text: str, whole_labels: Container[str] = ()) -> Tree:
    """Return the single tree in `text`. Labels in `whole_labels` keep their function tags.

    >>> print(parse_tree("( (S (NP-SBJ-1 (PRP I)) (VP (VBD tried) (NP (-NONE- *-1)))) )"))
    (ROOT (S (NP (PRP I)) (VP (VBD tried))))
    """
    name = "the tree"
    tree = Records(name, [Record(0, normalize_text(text).strip(SPACE))], TREES).get_tree(
        0, whole_labels
    )
    if tree is None:
        raise InputError(name, None, "the file has no words")
    return tree
