"""Builds a project from files that are dropped on the window or passed to `espalier open`."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

from engine.core.errors import EspalierError, InputError
from engine.core.files import open_input, read_bytes, split_words
from engine.corpus.delimited import has_suffix
from engine.corpus.detection import NO_HINT, TREES, AmbiguousFormat, detect_format
from engine.corpus.egret import starts_egret
from engine.corpus.links import LINK, has_links_field, is_a3_comment
from engine.corpus.plf import is_lattice
from engine.corpus.tables import TABLE_SUFFIXES, UTF16_MARKS, preview_table
from engine.corpus.tmx import is_tmx
from engine.grammar.dialects.compiled import MAGIC
from engine.grammar.dialects.native import NATIVE
from engine.grammar.dialects.recognition import detect_text_dialect
from engine.lm.model import BINARY_MAGIC
from workbench.project import CorpusFiles, Decoding, Project, read_project
from workbench.systems import find_configuration

_SAMPLE_BYTES = 1 << 14
_ends_sentence = re.compile(r"\w[.?!。？！][\"”」]?$").search
_search_rule_syntax = re.compile(r'^\(|->|→|\bx0:|\( "|" @ ').search
"""Finds a tree, an arrow or Travatar's notation in the source side of a rule."""
_match_weight_line = re.compile(
    r"\S+?((\s*=\s*|\s+)N|=(\s+N)+)".replace("N", r"[-+]?[\d.]+(e[-+]?\d+)?")
).fullmatch


def detect_file_kind(path: Path) -> str:
    """Return the kind of the file at `path`, judging by its first bytes.

    The kinds are `project`, `grammar`, `lm`, `weights`, `trees`, `links`, `sentences`, `pairs`,
    which are sentence pairs with their alignments, and `table`, which is a TSV, CSV or TMX corpus.
    Parse forests count as `trees`.
    """
    if path.is_dir() or path.suffix == ".toml" or find_configuration(path):
        return "project"
    with open_input(path) as stream:
        sample = stream.read(_SAMPLE_BYTES)
    if sample.startswith(MAGIC):
        return "grammar"
    is_export = sample.startswith(UTF16_MARKS) or is_tmx(sample) or has_suffix(path, TABLE_SUFFIXES)
    if is_export and _is_corpus_table(path):
        return "table"
    # Invalid bytes are left for the file's reader, which reports their line.
    lines = sample.decode("utf-8-sig", "replace").splitlines()
    text = "\n".join(lines)
    if len(sample) == _SAMPLE_BYTES and len(lines) > 1:
        lines.pop()  # The last line may be truncated.
    content_lines = [
        stripped
        for line in lines
        if (stripped := line.strip()) and not stripped.startswith(("#", "%"))
    ]
    if sample.startswith(BINARY_MAGIC) or "\\data\\" in content_lines:
        return "lm"
    if content_lines and re.fullmatch(r"format\s*=\s*\d+", content_lines[0]):
        return "project"
    if starts_egret(lines):  # Its edges look like rules.
        return "trees"
    if is_a3_comment(text) or (
        any("-" in line.rpartition("|||")[2] for line in content_lines)
        and all(map(has_links_field, content_lines))
    ):
        return "pairs"
    block = f"{text}\n".encode()
    if content_lines and (
        "|||" in content_lines[0].split() or detect_text_dialect(block).name != NATIVE.name
    ):
        return "grammar"
    try:
        if detect_format(path, lines, NO_HINT) == TREES:
            return "trees"
    except AmbiguousFormat:  # The user is prompted when the file is read.
        return "trees"
    if content_lines[:1] == ["[weight]"]:
        return "weights"
    if content_lines and all(map(LINK.fullmatch, " ".join(content_lines).split())):
        return "links"
    if content_lines and all(map(_match_weight_line, content_lines)):
        return "weights"
    has_tabs = bool(content_lines) and all("\t" in line for line in content_lines)
    return "table" if has_tabs and _is_corpus_table(path) else "sentences"


def is_table_file(path: Path) -> bool:
    """Return whether `path`, which is given as data and not as rules, is a table of pairs."""
    kind = detect_file_kind(path)
    return kind == "table" or (kind == "grammar" and preview_table(path) is not None)


def _is_corpus_table(path: Path) -> bool:
    """Return whether `path` has two columns of text, and is not a table of rules."""
    try:
        table = preview_table(path) if path.is_file() else None
    except InputError:  # The file's reader reports the error.
        is_rule_table = detect_text_dialect(read_bytes(path, _SAMPLE_BYTES) + b"\n").name == "tsv"
        return has_suffix(path, TABLE_SUFFIXES) and not is_rule_table
    if table is None or len(columns := table.list_text_columns()) < 2:
        return False
    if not {"source", "target"} <= {name.lower() for name in table.names}:
        return True
    # A table of rules has these headers too, but not sentences with attached punctuation.
    return 2 * sum(bool(_ends_sentence(row.cells[columns[0]])) for row in table.rows) > len(
        table.rows
    )


def is_recognised_input(path: Path, known_words: Container[str]) -> bool:
    """Return whether `path` holds trees, lattices or mostly `known_words`, unlike other text."""
    if detect_file_kind(path) != "sentences":
        return True
    words = split_words(_read_sample(path))
    return has_lattices(path) or 2 * sum(word in known_words for word in words) > len(words)


def has_lattices(path: Path) -> bool:
    """Return whether one of the first lines of `path` is a word lattice."""
    return any(map(is_lattice, _read_sample(path).splitlines()))


def _is_input_with_references(path: Path) -> bool:
    """Return whether the first line of `path` is `source ||| reference`, and not a rule."""
    line = _read_sample(path).strip().partition("\n")[0]
    return line.count("|||") == 1 and not _search_rule_syntax(line.partition("|||")[0])


def _read_sample(path: Path) -> str:
    with open_input(path) as stream:
        return stream.read(_SAMPLE_BYTES).decode("utf-8-sig", "replace")


def build_project(paths: Sequence[Path]) -> Project:
    """Return a project of the files at `paths`, which override any project among them.

    Two sides with an alignment are a corpus; without one, they are the input and the references.
    Of two files of sentences, the first is the source.
    """
    files_by_kind: dict[str, Path] = {}
    for path in paths:
        kind = detect_file_kind(path)
        kind = "references" if kind == "sentences" and kind in files_by_kind else kind
        if kind in files_by_kind:
            raise EspalierError(
                f"{files_by_kind[kind]} and {path} are both {kind}; open one at a time"
            )
        files_by_kind[kind] = path.resolve()
    project = read_project(files_by_kind["project"]) if "project" in files_by_kind else Project()
    grammar = files_by_kind.get("grammar")
    has_input = not files_by_kind.keys().isdisjoint(("sentences", "trees", "links"))
    if project.model.system and grammar and not has_input and _is_input_with_references(grammar):
        files_by_kind["sentences"] = files_by_kind.pop("grammar")
    if pairs := files_by_kind.get("pairs"):
        project = replace(
            project, corpus=CorpusFiles(files_by_kind.pop("trees", pairs), pairs, pairs)
        )
    elif table := files_by_kind.get("table"):
        project = replace(project, corpus=CorpusFiles(table, table, files_by_kind.get("links")))
    elif "links" in files_by_kind:
        sides = [kind for kind in ("trees", "sentences", "references") if kind in files_by_kind]
        if not sides and "grammar" in files_by_kind:  # Lines of source ||| target look like rules.
            files_by_kind["sentences"] = files_by_kind["references"] = files_by_kind.pop("grammar")
            sides = ["sentences", "references"]
        if len(sides) != 2:
            raise EspalierError(
                "a corpus consists of three files; open its source, target and alignment together"
            )
        source, target = map(files_by_kind.pop, sides)
        project = replace(project, corpus=CorpusFiles(source, target, files_by_kind["links"]))
    if "trees" in files_by_kind:
        test_set = Decoding(files_by_kind["trees"], files_by_kind.get("sentences"))
        project = replace(project, decode=project.decode.with_files_of(test_set))
    elif "sentences" in files_by_kind:
        test_set = Decoding(files_by_kind["sentences"], files_by_kind.get("references"))
        project = replace(project, decode=project.decode.with_files_of(test_set))
    model = project.model
    if "grammar" in files_by_kind:
        model = model.with_grammars([files_by_kind["grammar"]])
    model = replace(
        model,
        lm=files_by_kind.get("lm", model.lm),
        weights=files_by_kind.get("weights", model.weights),
    )
    return replace(project, model=model)
