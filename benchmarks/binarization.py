"""Binarizing grammars, factorizing permutations, and decoding under each scheme."""

import numpy as np
from bench import Bench, measure_cpu_seconds, measure_minimum, print_table, run_espalier

from engine.grammar import read_grammar, write_grammar
from engine.transform import binarize, factorize

UNBINARIZED = ["--binarize-trees", "none", "--no-limits", "--to", "compiled"]


def extract_grammar(bench: Bench, name: str, *flags):
    if not (path := bench.scratch / name).exists():
        run_espalier("extract", "ghkm", *flags, *UNBINARIZED, "-o", path)
    return path


def extract_tree_rules(bench: Bench, compose: int, keep: int | str = "all"):
    flags = [*bench.get_corpus_flags("europarl"), "--compose", compose, "--keep", keep]
    return extract_grammar(bench, f"trees-{compose}", *flags)


def extract_string_rules(bench: Bench):
    trees, sentences, links = bench.get_corpus_paths("tatoeba", "train")
    flags = ["--source", sentences, "--target", trees, "--align", links, "--reverse-links"]
    return extract_grammar(bench, "strings", *flags, "--compose", 1, "--keep", 20)


def measure_binarization(bench: Bench) -> None:
    grammars = {
        "europarl, default settings": bench.get_project("europarl") / "grammar.compiled",
        "europarl, minimal": extract_tree_rules(bench, 1),
        "europarl, composed 2": extract_tree_rules(bench, 2),
        "europarl, composed 3": extract_tree_rules(bench, 3, 20),
        "tatoeba, string to tree, minimal": extract_string_rules(bench),
    }

    def measure_grammar(name, path):
        def binarize_file():
            write_grammar(binarize(read_grammar(path)), output, "compiled")

        grammar, output = read_grammar(path), bench.scratch / "binarized"
        seconds, count = measure_minimum(measure_cpu_seconds, binarize_file), len(grammar)
        symbols = (len(grammar.sources.values) + len(grammar.columns.targets.values)) / count
        command = measure_minimum(
            run_espalier, "binarize", path, "--to", "compiled", "-o", output
        ).cpu
        sizes = f"{count:,}", f"{symbols:.0f}", f"{len(read_grammar(output)):,}"
        return name, *sizes, f"{round(count / seconds, -3):,.0f}", f"{command:.2f}"

    print_table(
        "Grammar | Rules | Symbols a rule | Binarized | Rules a second | Command, seconds",
        (measure_grammar(*entry) for entry in grammars.items()),
    )

    def time_factorization(create_permutation):
        small, large = (
            min(measure_cpu_seconds(lambda order=order: factorize(order)) for _ in range(9))
            for order in (create_permutation(100_000), create_permutation(1_000_000))
        )
        return f"{1000 * small:.1f}", f"{1000 * large:.1f}", f"{large / small:.1f}"

    kinds = {
        "random": np.random.default_rng(0).permutation,
        "in order": np.arange,
        "evens, then odds": lambda size: np.r_[1:size:2, 0:size:2],
    }
    print_table(
        "Permutation | 100,000, ms | 1,000,000, ms | Ratio",
        (
            (name, *time_factorization(create_permutation))
            for name, create_permutation in kinds.items()
        ),
    )


def measure_schemes(bench: Bench) -> None:
    trees, german, _ = bench.get_corpus_paths("europarl", "test")
    _, chinese, _ = bench.get_corpus_paths("tatoeba", "test")
    english = chinese.with_name("test.en.gz")
    models, output = bench.shared / "reference" / "lm", bench.scratch / "table"
    for source, references, rules, lm, *flags in (
        (trees, german, extract_tree_rules(bench, 3, 20), "europarl.de", "--beam", "10,100,1000"),
        (
            chinese,
            english,
            extract_string_rules(bench),
            "tatoeba.en",
            "--beam",
            "3,100",
            "--first",
            300,
        ),
    ):
        model = ["--grammar", rules, "--lm", models / f"{lm}.3.arpa.gz"]
        settings = [
            *flags,
            "--decoder",
            "cube",
            "--binarize",
            "all",
            "--jobs",
            1,
            "--format",
            "markdown",
            "-o",
            output,
        ]
        run_espalier("experiment", source, "--reference", references, *model, *settings)
        print(output.read_text(), flush=True)
