"""Reads and writes grammars in the dialects that `registry.py` lists."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import BinaryIO

from engine.core.errors import EspalierError, InputError
from engine.core.files import FilePath, open_input, open_output, read_text_blocks
from engine.core.progress import Progress, ignore_progress
from engine.grammar import repack
from engine.grammar.bar_nodes import infer_tree_binarization
from engine.grammar.dialects.dialect import Dialect
from engine.grammar.dialects.native import NATIVE
from engine.grammar.dialects.recognition import detect_binary_format, detect_text_dialect
from engine.grammar.dialects.registry import DIALECT_REGISTRY as DIALECT_REGISTRY
from engine.grammar.dialects.registry import DIALECTS as DIALECTS
from engine.grammar.dialects.registry import READABLE_DIALECTS as READABLE_DIALECTS
from engine.grammar.dialects.registry import get_dialect as get_dialect
from engine.grammar.dialects.sample import Sample
from engine.grammar.dialects.scanner import Scanner
from engine.grammar.grammar import Grammar
from engine.grammar.normalization import normalize_grammar
from engine.grammar.provenance import Provenance
from engine.grammar.rule import Rule
from engine.grammar.weights import UNKNOWN_SIGN_MESSAGE

_LINES_PER_REPORT = 10_000


def read_grammar(
    path: FilePath, dialect: str | Dialect | None = None, *, progress: Progress = ignore_progress
) -> Grammar:
    """Read the grammar at `path`. Its dialect is detected if `dialect` is None."""
    named_dialect = get_dialect(dialect) if isinstance(dialect, str) else dialect
    with open_input(path) as stream:
        named_format = named_dialect.binary_format if named_dialect else None
        if binary_format := named_format or detect_binary_format(stream):
            grammar = normalize_grammar(binary_format.read(path, stream))
        else:
            grammar = _read_text(read_text_blocks(stream, path), path, named_dialect, progress)
    return infer_tree_binarization(grammar)


def parse_grammar(text: str, dialect: str | Dialect | None = None) -> Grammar:
    """Parse `text` as a grammar. Its dialect is detected if `dialect` is None.

    >>> print(*parse_grammar("S -> [NP] [VP] ||| [VP] [NP] ||| 0.5"))
    S -> [NP:1] [VP:2] ||| [2] [1]
    """
    named_dialect = get_dialect(dialect) if isinstance(dialect, str) else dialect
    named_dialect = named_dialect and _require_text_dialect(named_dialect)
    grammar = _read_text([f"{text}\n".encode()], "the grammar", named_dialect, ignore_progress)
    return infer_tree_binarization(grammar)


def build_grammar_from_rules(
    rules: Iterable[Rule], provenance: Provenance | None = None
) -> Grammar:
    """Return a grammar of `rules`, with their features, counts and links.

    `provenance` defaults to that of the grammar that the rules were taken from, so that they still
    match trees with the same binarization. Rules that were typed have none of their own.
    """

    def format_line(rule: Rule) -> str:
        features = " ".join(f"{name}={value!r}" for name, value in rule.features.items())
        links = " ".join(f"{source}-{target}" for source, target in rule.links)
        return f"{rule} ||| {features} ||| {' '.join(map(repr, rule.counts))} ||| {links}"

    rules = list(rules)
    grammar = parse_grammar("\n".join(map(format_line, rules)), NATIVE.name)
    return replace(grammar, provenance=provenance or _find_common_provenance(rules))


def _find_common_provenance(rules: Sequence[Rule]) -> Provenance:
    provenances = [
        rule.provenance for rule in rules if rule.provenance and rule.provenance != Provenance()
    ]
    binarizations = {
        (provenance.tree_binarization, provenance.splits) for provenance in provenances
    }
    if len(binarizations) > 1:
        names = ", ".join(sorted(name for name, _ in binarizations))
        raise EspalierError(
            f"the rules have different tree binarizations ({names}); give provenance"
        )
    return provenances[0] if provenances else Provenance()


def write_grammar(
    grammar: Grammar,
    path: FilePath,
    dialect: str = "espalier",
    *,
    flatten: bool = False,
    progress: Progress = ignore_progress,
) -> None:
    """Write `grammar` to `path`. A rule that `dialect` cannot represent raises `EspalierError`.

    With `flatten`, the inner nodes of trees are removed first.
    """
    output_dialect = get_dialect(dialect, DIALECTS)
    grammar.verify_all()
    grammar = flatten_for_dialect(grammar, dialect) if flatten else grammar
    with open_output(path) as stream:
        if output_dialect.binary_format:
            output_dialect.binary_format.write(grammar, stream)
        else:
            _write_text(grammar, output_dialect, stream, progress)


def flatten_for_dialect(grammar: Grammar, dialect: str) -> Grammar:
    """Return `grammar` without the inner nodes of its trees, labelled as `dialect` requires."""
    return repack.flatten(grammar, get_dialect(dialect).flattened_label)


def format_grammar(grammar: Grammar, dialect: str = "espalier") -> str:
    """Return the text of `grammar` in `dialect`."""
    output_dialect = _require_text_dialect(get_dialect(dialect, DIALECTS))
    grammar.verify_all()
    _write_text(grammar, output_dialect, stream := io.BytesIO(), ignore_progress)
    return stream.getvalue().decode()


def _require_text_dialect(dialect: Dialect) -> Dialect:
    if dialect.binary_format:
        raise EspalierError(f"dialect must be a text format, got {dialect.name!r}")
    return dialect


def _write_text(grammar: Grammar, dialect: Dialect, stream: BinaryIO, progress: Progress) -> None:
    if grammar.provenance.sign_unknown:
        raise EspalierError(UNKNOWN_SIGN_MESSAGE)
    if dialect.format_lines:
        for line_count, line in enumerate(dialect.format_lines(grammar)):
            stream.write(f"{line}\n".encode())
            if not line_count % _LINES_PER_REPORT:
                progress("Writing rules", line_count, len(grammar))
        return
    from engine.grammar.dialects.printer import write_text  # Arrow is slow to import.

    variant = dialect.select_write_variant(grammar)
    grammar = repack.exchange_sides(grammar) if variant.sides_exchanged else grammar
    write_text(grammar, variant, stream, progress)


def _read_text(
    blocks: Iterable[bytes], path: FilePath, named_dialect: Dialect | None, progress: Progress
) -> Grammar:
    remaining_blocks = iter(blocks)
    first_block = next(remaining_blocks, b"")
    all_blocks = chain([first_block], remaining_blocks)
    dialect = named_dialect or detect_text_dialect(first_block)
    if dialect.convert_to_native:
        lines = dialect.convert_to_native(b"".join(all_blocks).decode(), path)
        try:
            return parse_grammar("\n".join(line.text for line in lines), NATIVE.name)
        except InputError as error:
            raise InputError(
                path, error.line and lines[error.line - 1].number, error.cause
            ) from None
    variant = dialect.select_read_variant(Sample(first_block))
    scanner = Scanner(variant, path)
    for block in filter(None, all_blocks):
        scanner.scan(block)
        progress("Reading rules", scanner.get_line_count(), 0)
    grammar = scanner.build_grammar()
    if variant.is_sign_ambiguous and not named_dialect and scanner.has_unnamed_scores():
        return replace(grammar, provenance=grammar.provenance._replace(sign_unknown=True))
    return repack.exchange_sides(grammar) if variant.sides_exchanged else grammar
