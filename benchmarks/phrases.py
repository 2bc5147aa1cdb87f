"""The phrase-based decoders against Moses2, and the methods of extraction against Moses."""

from bench import Bench, measure_minimum, print_table, run_espalier
from decoding import Task
from peers import create_moses_phrase_peer

RECORDED_MS = 3.0
RECORDED_SECONDS = {"phrases": 30, "hiero": 54}


def measure_phrases(bench: Bench) -> None:
    task = Task(bench, "europarl", "phrase")
    peer = create_moses_phrase_peer(task)

    def generate_rows():
        yield from task.compare_with_peer(
            ["phrase", "phrase-stack"], "timed", RECORDED_MS, peer, 9, 9
        )
        ms, score = task.decode("phrase", 2000)
        yield (
            "`phrase`",
            2000,
            f"{score:.4f}",
            f"{task.compute_mean('wide'):.4f}",
            f"{ms:.2f}",
            "",
            "",
        )

    print_table(
        "Decoder | Beam | Score | Moses2's | ms | Moses2, same run | Moses2, scaled",
        generate_rows(),
    )


def measure_extraction(bench: Bench) -> None:
    def get_text_corpus_flags(corpus, is_reversed):
        trees, target, links = bench.get_corpus_paths(corpus, "train")
        sides = [trees.with_name("train.en.gz"), target][:: -1 if is_reversed else 1]
        flags = ["--source", sides[0], "--target", sides[1], "--align", links]
        return flags + ["--reverse-links"] * is_reversed

    def generate_rows():
        for method, corpus in ("phrases", "europarl"), ("hiero", "tatoeba"):
            for dialect in "compiled", "moses":
                flags = [
                    *get_text_corpus_flags(corpus, method == "hiero"),
                    "--preset",
                    "moses",
                    "--to",
                    dialect,
                ]
                usage = measure_minimum(
                    run_espalier, "extract", method, *flags, "-o", bench.scratch / "output"
                )
                peer = bench.scale_time(RECORDED_SECONDS[method])
                costs = f"{usage.cpu:.1f}", f"{usage.megabytes:.0f}", f"{peer:.0f}"
                yield f"`extract {method} --to {dialect}`", corpus, *costs

    print_table("Command | Corpus | CPU seconds | Peak MB | Moses, scaled", generate_rows())


def measure_coverage(bench: Bench) -> None:
    trees, references, _ = bench.get_corpus_paths("tatoeba", "test")
    flags = ["--reference", references, "--format", "markdown", "-o", bench.scratch / "table"]
    usage = run_espalier("coverage", trees, *bench.get_corpus_flags("tatoeba"), *flags)
    print(f"{(bench.scratch / 'table').read_text()}\n{usage.wall:.0f} seconds\n")
