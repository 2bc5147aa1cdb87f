"""Commands for rule rank and binarization: binarize, stats, bracket and permutations."""

import json
from pathlib import Path
from typing import Annotated

import typer

from engine import transform
from engine.core.errors import InputError
from engine.core.files import write_text
from engine.grammar import Grammar, restore, write_grammar
from engine.grammar.dialects import flatten_for_dialect
from engine.grammar.kinds import count_kinds, kinds_of
from engine.grammar.weights import UNKNOWN_SIGN_MESSAGE
from engine.transform.counting import MAX_LENGTH
from engine.transform.optimal import EXACT_RANK
from engine.transform.rank_histogram import compute_rank_histogram
from engine.transform.schemes import FOR_GRAMMARS
from workbench.cli import options
from workbench.cli.path_checks import PathRole
from workbench.cli.terminal import print_messages, progress_bar
from workbench.model import load_grammar
from workbench.project import ModelFiles
from workbench.replay.reducing import build_shift_reduce_steps, format_source_range
from workbench.reporting import diagnostics, formatting
from workbench.reporting.records import write_records
from workbench.reporting.tables import TextTable
from workbench.statistics import rule_costs
from workbench.statistics.grammar_statistics import (
    COSTLY_TITLES,
    RULE_FIELDS,
    build_rule_record,
    format_costly_row,
    iter_non_binarizable_records,
    statistics,
)
from workbench.statistics.permutation_counts import build_count_table, build_reduction_table

_MAX_LISTED_RULES = 10


def binarize_grammar(
    grammar: options.GrammarArgument,
    scheme: Annotated[
        str,
        options.declare_choice(
            "--scheme", FOR_GRAMMARS, "The binarization scheme; none undoes a binarization."
        ),
    ] = "synchronous",
    output_dialect: options.OutputDialect = "espalier",
    output: options.Output = options.STANDARD_STREAM,
    dialect: options.InputDialect = None,
    invert: options.Invert = False,
    flatten: options.Flatten = False,
    binarize_trees: options.InputBinarization = None,
    non_binarizable_path: Annotated[
        Path | None,
        PathRole.OUTPUT,
        options.declare_file(
            "--blocked", "Write the rules that cannot be binarized synchronously to this TSV file."
        ),
    ] = None,
    jobs: options.UnusedJobs = None,
) -> None:
    with progress_bar(output) as progress:
        files = ModelFiles(grammar, None, None, dialect, binarize_trees, invert)
        loaded = load_grammar(files, progress)
        if loaded.provenance.sign_unknown:
            raise InputError(grammar, None, UNKNOWN_SIGN_MESSAGE)
        progress("Binarizing", 0, 0)
        original = restore(loaded)
        binarized = transform.binarize(
            flatten_for_dialect(original, output_dialect) if flatten else original, scheme
        )
        write_grammar(binarized, output, output_dialect, progress=progress)
        messages = _report_non_binarizable(original, scheme, non_binarizable_path)
        if messages and original is not loaded:
            messages.append("rules are numbered as they were before the earlier binarization")
    print_messages(
        [f"{formatting.format_count(len(loaded), 'rule')} became {len(binarized):,}", *messages]
    )
    print_messages(
        diagnostics.check_binarization(original, binarized, scheme)
        + diagnostics.check_export(binarized, output_dialect)
    )


def _report_non_binarizable(grammar: Grammar, scheme: str, path: Path | None) -> list[str]:
    """Return messages on the non-binarizable rules of `grammar`, and list them in any `path`."""
    if scheme not in ("synchronous", "optimal") and not path:
        return []
    histogram = compute_rank_histogram(grammar, most_listed=0)
    rows = histogram.non_binarizable_rows
    if path:
        write_records(iter_non_binarizable_records(grammar, histogram), RULE_FIELDS, path, "tsv")
    if scheme == "optimal" and (
        count := int((histogram.non_binarizable_minimal_ranks > EXACT_RANK).sum())
    ):
        subject = f"{formatting.format_count(count, 'rule')} of minimal rank above {EXACT_RANK}"
        return [f"for {subject}, only groups that are contiguous on one side were tried"]
    if scheme != "synchronous" or not len(rows):
        return []
    location = f", listed in {path}" if path else ":"
    messages = [
        (
            f"{formatting.format_count(len(rows), 'rule')} cannot be binarized and remained "
            f"unchanged{location}"
        )
    ]
    for row in () if path else rows[:_MAX_LISTED_RULES]:
        line = "  rule {number}, pattern {pattern} in children {children}: {rule}"
        messages.append(line.format_map(build_rule_record(grammar, row)))
    if not path and len(rows) > _MAX_LISTED_RULES:
        messages.append(
            f"  and {len(rows) - _MAX_LISTED_RULES:,} more; --blocked FILE lists them all"
        )
    return messages


def report_statistics(
    grammar: options.GrammarArgument,
    as_json: options.AsJson = False,
    max_listed: Annotated[
        int,
        typer.Option("--top", min=0, metavar="N", help="The number of costliest rules to list."),
    ] = _MAX_LISTED_RULES,
    dialect: options.InputDialect = None,
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.Jobs = None,
) -> None:
    with progress_bar(output) as progress:
        rules = load_grammar(ModelFiles(grammar, dialect=dialect), progress)
        result = statistics(rules, jobs=jobs, progress=progress)
    if as_json:
        write_text(output, json.dumps(result.record(rules, max_listed), ensure_ascii=False) + "\n")
        return
    costliest = [
        format_costly_row(rules, row) for row in result.histogram.costliest_rows[:max_listed]
    ]
    kinds = [(name, f"{count:,}") for name, count in count_kinds(kinds_of(rules)).items()]
    tables = [
        TextTable(("Kind", "Rules"), kinds, "<>"),
        result.build_rank_table(),
        result.build_growth_table(),
    ]
    tables += [TextTable(COSTLY_TITLES, costliest, ">>>><<<")] * bool(costliest)
    _write_paragraphs(output, result.format_summary(), *tables)


def bracket_rule(
    subject: Annotated[
        list[str],
        typer.Argument(metavar="PERMUTATION|RULE", help="A permutation such as 2413, or a rule."),
    ],
    order: options.Order = 3,
    manual_bracketing: Annotated[
        str | None,
        typer.Option(
            "--by-hand",
            metavar="BRACKETS",
            help="Also show the cost of this bracketing, such as '((1 2) 3) 4'.",
        ),
    ] = None,
    steps: Annotated[
        bool, typer.Option("--steps", help="Show each shift and reduce step.")
    ] = False,
    as_json: options.AsJson = False,
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.UnusedJobs = None,
) -> None:
    rule_costs.check_splittable(rule := rule_costs.parse_rule_or_permutation(" ".join(subject)))
    permutation = rule.permutation
    trees = {name: transform.bracket(permutation, name) for name in rule_costs.COMPARED_SCHEMES}
    if manual_bracketing:
        trees["by-hand"] = transform.parse_bracketing(manual_bracketing, permutation).join_roots()
    if as_json:
        write_text(output, json.dumps(rule_costs.serialize_costs(permutation, trees, order)) + "\n")
        return
    paragraphs: list[object] = [rule_costs.describe_binarizability(permutation)]
    for name, tree in trees.items():
        if name != "none" and rule.rank > 2:
            rules = (f"  {binary_rule}" for binary_rule in transform.split_rule(rule, tree))
            paragraphs.append("\n".join([f"{name}: {tree}", *rules]))
    costs = {name: transform.cost_of(tree) for name, tree in trees.items()}
    paragraphs.append(rule_costs.build_cost_table(costs, order))
    paragraphs.append("\n".join(rule_costs.format_cost_notes(permutation, order)))
    if steps:
        tree = trees["factorize"]
        rows = [
            (
                move.action,
                " ".join(format_source_range(tree, node) for node in move.stack),
                move.sentence,
            )
            for move in build_shift_reduce_steps(tree)
        ]
        paragraphs.append(TextTable(("Step", "Stack", ""), rows, "<<<"))
    _write_paragraphs(output, *paragraphs)


def count_permutations(
    grammar: Annotated[
        Path | None, typer.Argument(metavar="[GRAMMAR]", help="A grammar to compare with.")
    ] = None,
    max_length: Annotated[
        int,
        typer.Option(
            "--length",
            min=1,
            max=MAX_LENGTH,
            metavar="N",
            help="The maximum permutation length to count.",
        ),
    ] = 10,
    dialect: options.InputDialect = None,
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.UnusedJobs = None,
) -> None:
    with progress_bar(output) as progress:
        files = ModelFiles(grammar, dialect=dialect)
        histogram = compute_rank_histogram(load_grammar(files, progress)) if grammar else None
    _write_paragraphs(
        output,
        build_count_table(max_length, histogram),
        build_reduction_table(max_length, histogram),
    )


def _write_paragraphs(output: Path, *paragraphs: object) -> None:
    write_text(output, "\n\n".join(map(str, paragraphs)) + "\n")
