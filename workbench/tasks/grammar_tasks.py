"""Worker tasks that compile, transform and export a grammar."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.core.files import (
    is_plain_file,
    open_input,
    read_text,
    read_text_blocks,
    write_text,
)
from engine.core.progress import Progress
from engine.generate import Pair
from engine.grammar import cfg, format_grammar, invert, read_grammar, write_grammar
from engine.grammar.dialects import nltk_text
from engine.grammar.dialects.compiled import MAGIC
from engine.grammar.dialects.recognition import detect_text_dialect
from engine.grammar.query import find_rule
from engine.grammar.tolerant_parsing import TYPED_DIALECTS
from engine.transform import binarize
from workbench.corpora.pair_export import write_pairs
from workbench.model import (
    check_direction,
    check_model_weights,
    load_grammar,
    load_nonempty_grammar,
    load_weights,
)
from workbench.project import (
    ModelFiles,
)
from workbench.reporting import diagnostics, formatting

MAX_EDITABLE_RULES = 5_000


class TransformedGrammar(NamedTuple):
    scheme: str
    path: Path
    notes: list[str]


class CompiledGrammar(NamedTuple):
    """A grammar that every process can map, and its text if it is short enough to edit."""

    path: Path
    text: str | None
    is_file_text: bool
    """Whether `text` is the content of the grammar's file, and not a conversion."""
    transformed: TransformedGrammar | None = None


def compile_grammar(files: ModelFiles, output_path: Path, *, progress: Progress) -> CompiledGrammar:
    """Compile the grammar of `files` to `output_path`.

    A grammar file that is already compiled and needs no inversion is used directly.
    """
    untransformed = replace(files, invert=False, start=None, binarize_trees=None, transform=None)
    grammar = load_nonempty_grammar(untransformed, progress)
    single_path = None if files.system or files.extra_grammars else files.grammar
    check_direction(files)
    if single_path and not files.invert and is_plain_file(single_path, MAGIC):
        path = single_path
    else:
        write_grammar(invert(grammar) if files.invert else grammar, path := output_path, "compiled")
    transformed = None
    if scheme := files.transform:
        transformed = transform_grammar(
            path, scheme, output_path.with_suffix(".binarized"), progress=progress
        )
    if not single_path or len(grammar) > MAX_EDITABLE_RULES or grammar.provenance.sign_unknown:
        return CompiledGrammar(path, None, False, transformed)
    text = read_editable_text(single_path, files.dialect, progress=progress)
    return CompiledGrammar(
        path, format_grammar(grammar) if text is None else text, text is not None, transformed
    )


def transform_grammar(
    path: Path, scheme: str, output_path: Path, *, progress: Progress
) -> TransformedGrammar:
    progress("Binarizing", 0, 0)
    after = binarize(before := read_grammar(path), scheme)
    write_grammar(after, output_path, "compiled")
    growth = f"{formatting.format_count(len(before), 'rule')} became {len(after):,}"
    notes = [growth, *diagnostics.check_binarization(before, after, scheme)]
    if before.shape.source_trees and after.shape.virtual_trees:
        notes.append(
            "trees are still matched with the original rules, and then binarized as set in Decode"
        )
    return TransformedGrammar(scheme, output_path, notes)


def read_editable_text(path: Path, dialect: str | None, *, progress: Progress) -> str | None:
    """Return the text of `path` if the editor holds its dialect and its size."""
    content = b""
    with suppress(InputError), open_input(path) as stream:
        for block in read_text_blocks(stream, path):
            content += block
            if max(content.count(b"|||"), content.count(b"\n")) > 5 * MAX_EDITABLE_RULES:
                return None
        is_editable = (dialect or detect_text_dialect(content).name) in TYPED_DIALECTS
        return content.decode() if is_editable else None
    return None


def import_nltk(path: Path, *, progress: Progress) -> str:
    return nltk_text.format_as_native(nltk_text.parse_nltk(read_text(path), path))


def export_rules(
    model: ModelFiles,
    rows: NDArray[np.integer[Any]] | None,
    path: Path,
    dialect: str,
    flatten: bool,
    *,
    progress: Progress,
) -> list[str]:
    """Write the rules of `model` at `rows`, or all of them, to `path`, with the edits applied.

    If `dialect` is the name of a side, that side is written as an NLTK grammar.
    """
    progress("Writing rules", 0, 0)
    grammar, edits = load_grammar(model), model.edits
    if rows is not None:
        grammar = grammar.select(rows)
        edits = edits.without(*(rule for rule in edits.added if not find_rule(grammar, rule)))
    grammar = edits.apply_to(grammar)
    if dialect in cfg.SIDES:
        check_model_weights(model, weights := load_weights(model), grammar)
        write_text(path, cfg.format_nltk(cfg.to_nltk(grammar, dialect, weights=weights)))
        return [f"Wrote the {dialect} side to {path}"]
    write_grammar(grammar, path, dialect, flatten=flatten, progress=progress)
    return [f"Wrote {len(grammar):,} rules to {path}", *diagnostics.check_export(grammar, dialect)]


def export_pairs(
    pairs: list[Pair], path: Path, output_format: str, *, progress: Progress
) -> list[str]:
    return [
        f"Wrote {formatting.format_count(write_pairs(pairs, path, output_format), 'pair')} "
        f"to {path}"
    ]
