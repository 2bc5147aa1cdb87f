"""Every search on one model, and the published findings about them."""

import time
from statistics import median

from bench import CORPORA, Bench, print_table, run_espalier
from decoding import Task
from sentences import create_hiero_task

from engine.corpus import read_sentences, read_trees
from engine.grammar import read_grammar
from engine.search import DECODERS, Translator
from workbench.experiments import Plan, compare, reports, run_experiment
from workbench.explaining import explain
from workbench.model import load_translator
from workbench.project import read_project


def read_test_set(bench: Bench, corpus: str):
    trees, references, _ = bench.get_corpus_paths(corpus, "test")
    return read_trees(trees), [" ".join(words) for words in read_sentences(references)]


def create_translator(task: Task) -> Translator:
    return Translator(read_grammar(task.compiled), task.lm, task.weights)


def run_trial(translator, data, decoder, beam):
    """Run `decoder` at `beam` on `data`, and return the summary's cells by column title."""
    experiment = run_experiment(translator, *data, Plan([decoder], beams=[beam or 0]), jobs=1)
    titles, [cells], _ = reports.summary(experiment).table
    return dict(zip(titles, cells, strict=True))


def measure_strategies(bench: Bench) -> None:
    trees, hiero = Task(bench, "europarl"), create_hiero_task(bench, "europarl")
    tasks = [
        (
            create_translator(trees),
            (read_trees(trees.directory / "input"), read_test_set(bench, "europarl")[1]),
        ),
        (create_translator(hiero), (read_sentences(hiero.directory / "input"), [])),
    ]

    def generate_rows():
        for name, decoder in DECODERS.items():
            if decoder.supported_rules != "phrases":
                first, second = (run_trial(*task, name, decoder.default_beam) for task in tasks)
                cells = [first[key] for key in ("Score", "BLEU", "Hyperedges", "ms", "Exponent")]
                cells += [second[key] for key in ("Score", "ms", "Exponent")]
                yield f"`{name}`", decoder.default_beam or "", *cells

    print_table(
        "Decoder | Beam | Score | BLEU | Hyperedges | ms | Exponent | Hiero score | ms | Exponent",
        generate_rows(),
    )


def reproduce_findings(bench: Bench) -> None:
    """Print the measurements that test each published finding."""
    phrases, data = bench.scratch / "phrases", read_test_set(bench, "europarl")
    run_espalier("train", *bench.get_corpus_flags("europarl"), "--method", "phrases", "-o", phrases)
    trees = load_translator(read_project(bench.get_project("europarl")).model)
    for translator, plan in (
        (trees, Plan(["incremental"], beams=[1, 2, 3, 5, 10, 20, 50, 200])),
        (
            load_translator(read_project(phrases).model),
            Plan(["phrase-stack"], beams=[1, 2, 3, 5, 10, 30, 100]),
        ),
    ):
        print(reports.summary(run_experiment(translator, *data, plan, jobs=1)).table, "\n")

    task = Task(bench, "europarl")
    inputs = read_trees(task.directory / "input"), []
    plain = run_trial(create_translator(task), inputs, "cky", 10)

    def generate_rows():
        for name in "cky", "hooks", "multipass:none", "multipass:outside", "multipass", "cube":
            beam = (
                10 if name in ("cky", "hooks") else task.find_min_beam(name, float(plain["Score"]))
            )
            cells = run_trial(create_translator(task), inputs, name, beam)
            yield (
                f"`{name}`",
                beam,
                *(cells.get(key, "") for key in ("Score", "Hyperedges", "Hook steps", "ms")),
            )

    print_table("Decoder | Beam | Score | Hyperedges | Hook steps | ms", generate_rows())
    for corpus in CORPORA:
        translator = load_translator(read_project(bench.get_project(corpus)).model)
        plan = Plan(["multipass", "expected"], beams=[DECODERS["expected"].default_beam])
        print(
            corpus,
            compare(run_experiment(translator, *read_test_set(bench, corpus), plan), 0, 1).summary,
        )


def measure_explaining(bench: Bench) -> None:
    translator = load_translator(read_project(bench.get_project("europarl")).model)
    trees, references = read_test_set(bench, "europarl")
    seconds = {}
    for tree, reference in zip(trees, references, strict=True):
        if len(tree.words) == 25:
            others = (translator.translate(tree, beam=beam).text for beam in (2, 200))
            for target_text in (reference, *others):
                start = time.perf_counter()
                verdict = explain(translator, tree, target_text).verdict
                seconds.setdefault(verdict, []).append(1000 * (time.perf_counter() - start))
    rows = (
        (f"`{verdict_name}`", len(ms), f"{median(ms):.0f}", f"{max(ms):.0f}")
        for verdict_name, ms in sorted(seconds.items())
    )
    print_table("Verdict | Cases | Median ms | Worst", rows)
