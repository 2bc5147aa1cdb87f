"""Commands that inspect or import a corpus: find, why, coverage, aer and import-nltk."""

import json
import re
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from engine.core.errors import EspalierError
from engine.core.files import write_lines, write_text
from engine.core.record_keys import RecordKeys
from engine.corpus import Corpus
from engine.corpus.agreement import Agreement, compare_alignment_files
from engine.corpus.concordance import Concordance
from engine.extract import GhkmSettings, PhraseSettings
from engine.extract.em_trees import learn_trees
from engine.extract.origins import origins
from engine.extract.reasons import explain
from engine.extract.settings import CHOICES, METHODS
from engine.extract.spans import Span
from engine.grammar import parse_rule, read_grammar
from engine.grammar.grammar import BAR, LEARNED_BINARIZATION
from workbench.cli import options
from workbench.cli.extraction import CorpusOptions, ExtractionOptions
from workbench.cli.path_checks import PathRole
from workbench.cli.terminal import print_messages, progress_bar
from workbench.corpora.nltk_import import import_corpus
from workbench.coverage import DEFAULT_SYSTEMS, measure_coverage_of_files
from workbench.project import Decoding, read_project
from workbench.reporting import diagnostics, formatting
from workbench.reporting.records import write_records
from workbench.reporting.tables import REPORT_FORMATS

_find_bar_label = re.compile(rf"[(\[][^\s:]+{BAR}[\s:\]]").search
_match_span = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?", re.ASCII).fullmatch
_AGREEMENT_KEYS = RecordKeys(Agreement, "links", "sure", "sure_found", "allowed")


def find_pairs(
    query: Annotated[
        list[str],
        typer.Argument(
            metavar="TERM...|RULE", help="The words and labels to search for, or one rule."
        ),
    ],
    corpus: CorpusOptions,
    binarize_trees: Annotated[
        str | None,
        options.declare_choice(
            "--binarize-trees",
            CHOICES["tree_binarization"],
            "The tree binarization that the rule was extracted with.",
            show_default="the project's, or right if it has a label such as X'",
        ),
    ] = None,
    max_pairs: Annotated[
        int | None, typer.Option("--first", min=1, metavar="N", help="Stop after N results.")
    ] = None,
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.UnusedJobs = None,
) -> None:
    with progress_bar(output) as progress:
        pairs, text = corpus.get_files().read(progress), " ".join(query)
        print_messages(pairs.notes)
        concordance = Concordance(pairs)
        if "|||" in text.split():
            rule_text = text if text.startswith("(") or "->" in text else f"X -> {text}"
            rule = parse_rule(rule_text, dialect=None)
            default_direction = GhkmSettings.tree_binarization if _find_bar_label(text) else "none"
            if corpus.project and (grammar := read_project(corpus.project).model.grammar):
                default_direction = read_grammar(grammar).provenance.tree_binarization
            direction = binarize_trees or default_direction
            rule_origins = origins(
                _apply_learned_binarization(pairs, direction), concordance, rule, direction
            )
            indices = [origin.pair for origin in islice(filter(None, rule_origins), max_pairs)]
        else:
            indices = concordance.find(text)[:max_pairs].tolist()
    oriented_pairs = (
        pairs[index].swap_sides() if pairs.inverted else pairs[index] for index in indices
    )
    records = (
        {
            "pair": index + 1,
            "source": " ".join(pair.source),
            "target": " ".join(pair.target),
            "links": str(pair.alignment),
        }
        for index, pair in zip(indices, oriented_pairs, strict=True)
    )
    write_records(records, ("pair", "source", "target", "links"), output, "tsv")


def explain_extraction(
    pair_number: Annotated[
        int, typer.Argument(metavar="PAIR", min=1, help="The pair's number, from 1.")
    ],
    source_span: Annotated[
        str, typer.Argument(metavar="I-J", help="The source span, in word positions from 0.")
    ],
    target_span: Annotated[
        str, typer.Argument(metavar="K-L", help="The target span, including its last position.")
    ],
    corpus: CorpusOptions,
    extraction: ExtractionOptions,
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.UnusedJobs = None,
) -> None:
    spans = [_parse_span(source_span), _parse_span(target_span)]
    with progress_bar(output) as progress:
        pairs = corpus.get_files().read(progress)
    print_messages(pairs.notes)
    if pair_number > len(pairs):
        raise EspalierError(
            f"the pair number must be between 1 and {len(pairs):,}, got {pair_number}"
        )
    sentence_pair, step = (
        _apply_learned_binarization(pairs, extraction.tree_binarization)[pair_number - 1],
        -1 if pairs.inverted else 1,
    )
    sides = zip((sentence_pair.source, sentence_pair.target)[::step], spans, strict=True)
    lines = [" ||| ".join(" ".join(words[slice(*span)]) for words, span in sides)]
    for method in METHODS:
        if pairs.has_trees or not METHODS[method].uses_trees:
            settings, (source, target) = extraction.get_applicable_settings(method), spans[::step]
            lines.append(
                f"{method}: {explain(sentence_pair, source, target, settings, pairs.inverted)}"
            )
    write_lines(output, lines)


def _apply_learned_binarization(corpus: Corpus, binarization: str | None) -> Corpus:
    """Return `corpus`, binarized if `binarization` is the learned one, which needs every pair."""
    if binarization != LEARNED_BINARIZATION:
        return corpus
    return replace(corpus, pairs=learn_trees(corpus.pairs).binarize_for_extraction(corpus))


def _parse_span(text: str) -> Span:
    if not (span := _match_span(text)):
        raise EspalierError(f"expected a span such as 2-4, or one position; found {text!r}")
    return int(span[1]), int(span[2] or span[1]) + 1


def report_coverage(
    test_path: Annotated[
        Path, typer.Argument(metavar="INPUT", help="The test set: trees or sentences.")
    ],
    corpus: CorpusOptions,
    reference: Annotated[
        Path | None, options.declare_file("--reference", "References, for BLEU.")
    ] = None,
    systems: Annotated[
        list[str] | None,
        typer.Option(
            "--systems",
            metavar="SYSTEM,...",
            help="phrases, hiero, spmt, or ghkm-N[+spmt]; then [+all][+left|+right|+head].",
            show_default=f"{DEFAULT_SYSTEMS[0]} to {DEFAULT_SYSTEMS[-1]}",
        ),
    ] = None,
    baseline: Annotated[
        str,
        typer.Option(
            "--baseline",
            metavar="SYSTEM",
            help="The baseline system, which the others are compared with.",
        ),
    ] = "phrases",
    max_length: Annotated[
        int,
        typer.Option(
            "--max-length",
            min=1,
            metavar="N",
            help="The maximum number of words on each side of a phrase pair.",
        ),
    ] = PhraseSettings.max_length,
    missing_path: Annotated[
        Path | None,
        PathRole.OUTPUT,
        options.declare_file(
            "--missing", "Write the 1-best phrase pairs that each system lacks to this TSV file."
        ),
    ] = None,
    input_format: options.InputFormat = None,
    reference_format: options.ReferenceFormat = None,
    output_format: Annotated[
        str, options.declare_choice("--format", REPORT_FORMATS, "The output format.")
    ] = "text",
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.Jobs = None,
) -> None:
    with progress_bar(output) as progress:
        pairs = corpus.get_files().read(progress)
        test_set = Decoding(
            test_path, reference, input_format=input_format, reference_format=reference_format
        )
        system_arguments = options.split_values(systems or DEFAULT_SYSTEMS), baseline, max_length
        model = read_project(corpus.project).model if corpus.project and not corpus.source else None
        coverage = measure_coverage_of_files(
            pairs, test_set, *system_arguments, model=model, jobs=jobs, progress=progress
        )
    coverage.write(output, output_format)
    if missing_path:
        coverage.write(missing_path, "missing")
    usage_message = (
        "the phrase-based 1-best used "
        f"{formatting.format_count(coverage.used, 'distinct phrase pair')}"
    )
    print_messages([*diagnostics.check_corpus(pairs), usage_message])


def score_alignment(
    links: Annotated[
        Path, typer.Argument(metavar="LINKS", help="The word alignments to evaluate.")
    ],
    gold: Annotated[
        Path,
        typer.Argument(metavar="GOLD", help="The gold alignments, with sure and possible links."),
    ],
    reverse_links: Annotated[
        bool, typer.Option("--reverse-links", help="Read GOLD as target-source.")
    ] = False,
    as_json: options.AsJson = False,
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.UnusedJobs = None,
) -> None:
    agreement = compare_alignment_files(links, gold, reverse_gold=reverse_links)
    scores = {
        "precision": agreement.precision,
        "recall": agreement.recall,
        "aer": agreement.error_rate,
    }
    write_text(
        output,
        f"{json.dumps(scores | _AGREEMENT_KEYS.to_dict(agreement)) if as_json else agreement}\n",
    )


def import_nltk_corpus(
    name: Annotated[
        str,
        typer.Argument(
            metavar="CORPUS", help="The name of an NLTK corpus, such as comtrans or treebank."
        ),
    ],
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="One file of the corpus.")
    ] = None,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIRECTORY", help="The output directory.")
    ] = Path(),
    jobs: options.UnusedJobs = None,
) -> None:
    with progress_bar() as progress:
        paths = import_corpus(name, file, output, progress=progress)
    print(*paths, sep="\n")
