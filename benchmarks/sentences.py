"""Translating sentences and reading their rules, against Moses2 and cdec."""

import gzip
import os
import time
from functools import partial
from itertools import islice

from bench import Bench, measure, measure_cpu_seconds, measure_minimum, print_table, run_espalier
from decoding import Task
from peers import create_moses_chart_peer

from engine.corpus import read_sentences
from engine.generate import Generator
from engine.grammar import DIALECTS, invert, read_grammar, write_grammar
from engine.search import NoParse, Translator
from workbench.evaluation import evaluate_file

LANGUAGES = {"europarl": "de", "tatoeba": "en"}
RECORDED_MS = {"europarl": 8.7, "tatoeba": 1.6}
RECORDED_LOAD_SECONDS = 0.8


def create_hiero_task(bench: Bench, corpus: str) -> Task:
    return Task(bench, corpus, "hiero", LANGUAGES[corpus])


def measure_hiero(bench: Bench) -> None:
    def generate_rows():
        for corpus, recorded in RECORDED_MS.items():
            task = create_hiero_task(bench, corpus)
            peer = create_moses_chart_peer(task)
            decoders = ["cube", "hook-cube", "incremental-cube", "incremental"]
            for row in task.compare_with_peer(decoders, "timed", recorded, peer, 5, 5):
                yield corpus, *row
            for row in task.compare_with_peer(["viterbi"], "no_lm", 0, repeat_counts=3):
                yield corpus, *row

    print_table(
        "Task | Decoder | Beam | Score | cdec's | ms | Moses2, same run | Moses2, scaled",
        generate_rows(),
    )


def measure_dialects(bench: Bench) -> None:
    compressed_path = bench.shared / "reference/hiero-europarl/rules.gz"
    grammar = read_grammar(compressed_path)

    def generate_rows():
        if cdec := bench.peers["cdec"]:
            yield (
                "cdec, on the gzipped file",
                f"{measure_minimum(measure, cdec, '-f', 'scfg', '-g', compressed_path).cpu:.2f}",
                "",
            )
        yield "cdec, scaled", f"{bench.scale_time(RECORDED_LOAD_SECONDS):.2f}", ""
        yield (
            "The gzipped file",
            f"{measure_minimum(measure_cpu_seconds, lambda: read_grammar(compressed_path)):.2f}",
            "",
        )
        trees = invert(read_grammar(bench.shared / "reference/t2s-europarl/rules.gz"))
        for name in (name for name in DIALECTS if name != "compiled"):
            rules, path = trees if name == "xrs" else grammar, bench.scratch / name
            write_seconds = measure_minimum(
                measure_cpu_seconds, partial(write_grammar, rules, path, name)
            )
            read_seconds = measure_minimum(measure_cpu_seconds, partial(read_grammar, path))
            size = f", {len(rules):,} tree rules" * (rules is trees)
            yield f"`{name}`{size}", f"{read_seconds:.2f}", f"{write_seconds:.2f}"

    print_table("Rules | Read | Write", generate_rows())


def measure_string_to_tree(bench: Bench) -> None:
    def generate_rows():
        for corpus, length in ("tatoeba", 1000), ("europarl", 100):
            trees, sentences, links = bench.get_corpus_paths(corpus, "train")
            project, output = bench.scratch / f"to-trees-{corpus}", bench.scratch / "output"
            corpus_flags = ("--source", sentences, "--target", trees, "--align", links)
            training = run_espalier("train", *corpus_flags, "--reverse-links", "-o", project)
            test = bench.get_corpus_paths(corpus, "test")[1]
            source, references = bench.scratch / "source", bench.scratch / "references"
            for copy, path in (source, test), (references, test.with_name("test.en.gz")):
                copy.write_bytes(
                    b"".join(gzip.decompress(path.read_bytes()).splitlines(True)[:length])
                )
            decode_usage = run_espalier(
                "decode", source, "--project", project, "--jobs", 1, "-o", output
            )
            load_usage = run_espalier("decode", os.devnull, "--project", project)
            scores, rules = (
                evaluate_file(output, [references]),
                read_grammar(project / "grammar.compiled"),
            )
            ms = 1000 * (decode_usage.cpu - load_usage.cpu) / length
            yield (
                corpus,
                f"{len(rules):,}",
                f"{training.cpu:.1f}",
                f"{length:,}",
                f"{scores.bleu:.2f}",
                f"{scores.chrf:.2f}",
                f"{ms:.0f}",
            )

    print_table("Corpus | Rules | Training, CPU s | Sentences | BLEU | chrF | ms", generate_rows())


def measure_bitext_parsing(bench: Bench) -> None:
    def generate_rows():
        for corpus in RECORDED_MS:
            task = create_hiero_task(bench, corpus)
            grammar, sources = read_grammar(task.compiled), read_sentences(task.directory / "input")
            translator, start = Translator(grammar, None, task.weights), time.process_time()
            derived_count = 0
            for source, row in zip(sources, task.expected, strict=True):
                try:
                    derived_count += translator.biparse(source, row["wide_translation"]).count > 0
                except NoParse:
                    continue
            parse_ms = 1000 * (time.process_time() - start) / len(sources)
            start = time.process_time()
            list(islice(Generator(grammar, task.weights).sample(0), 1000))
            sample_seconds = time.process_time() - start
            yield (
                corpus,
                f"{derived_count:,} of {len(sources):,}",
                f"{parse_ms:.1f}",
                f"{sample_seconds:.2f}",
            )

    print_table("Task | Pairs derived | ms a pair | Seconds for 1,000 samples", generate_rows())
