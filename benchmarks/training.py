"""The cost of training, and the translation quality of the trained models."""

from dataclasses import replace

from bench import CORPORA, Bench, measure_minimum, print_table, run_espalier

from engine.corpus import read_corpus, read_trees
from engine.extract import GhkmSettings, extract_rules
from engine.lm import read_language_model
from engine.search import Translator
from workbench.batch import translate_all
from workbench.evaluation import evaluate
from workbench.model import load_translator
from workbench.project import read_project

RECORDED_GHKM_SECONDS = 85
RECORDED_LMPLZ_SECONDS = 0.6
VARIATIONS = [
    {},
    *({"tree_binarization": direction} for direction in ("none", "left", "head")),
    *({"compose": rules} for rules in (1, 3, 5)),
    {"max_variables": 3},
    {"keep": None},
]


def score_model(bench: Bench, translator: Translator, corpus: str, part: str):
    trees, references, _ = bench.get_corpus_paths(corpus, part)
    outcomes = translate_all(translator, read_trees(trees), features=False)
    return evaluate([outcome.text for outcome in outcomes], [references])


def measure_training(bench: Bench) -> None:
    def measure_costs():
        output = ["-o", bench.scratch / "output"]
        for dialect in "compiled", "travatar":
            flags = [*bench.get_corpus_flags("europarl"), "--to", dialect, *output]
            yield (
                f"`extract ghkm --to {dialect}`",
                run_espalier("extract", "ghkm", *flags),
                RECORDED_GHKM_SECONDS,
            )
        target = bench.get_corpus_paths("europarl", "train")[1]
        yield (
            "`lm --order 3`",
            measure_minimum(run_espalier, "lm", target, *output),
            RECORDED_LMPLZ_SECONDS,
        )

    print_table(
        "Command | CPU seconds | Peak MB | Peer, scaled",
        (
            (name, f"{usage.cpu:.1f}", f"{usage.megabytes:.0f}", f"{bench.scale_time(peer):.1f}")
            for name, usage, peer in measure_costs()
        ),
    )

    def measure_quality():
        for corpus in CORPORA:
            translator = load_translator(read_project(bench.get_project(corpus)).model)
            scores = score_model(bench, translator, corpus, "test")
            yield corpus, f"{len(translator.grammar):,}", f"{scores.bleu:.2f}", f"{scores.chrf:.2f}"

    print_table("Corpus | Rules | BLEU | chrF", measure_quality())


def measure_settings(bench: Bench) -> None:
    corpora = {name: read_corpus(*bench.get_corpus_paths(name, "train")) for name in CORPORA}
    models = {name: read_language_model(bench.get_project(name) / "lm.arpa") for name in CORPORA}

    def generate_cells(variation):
        for name, corpus in corpora.items():
            grammar = extract_rules(corpus, replace(GhkmSettings(), **variation))
            yield f"{len(grammar):,}"
            yield f"{score_model(bench, Translator(grammar, models[name]), name, 'dev').bleu:.2f}"

    print_table(
        "Change | europarl rules | BLEU | tatoeba rules | BLEU",
        (
            (", ".join(f"`{k}={v}`" for k, v in change.items()) or "none", *generate_cells(change))
            for change in VARIATIONS
        ),
    )
