"""Tracing, seeking in a long trace, live edits, and the parser of typed sentences."""

import time
from functools import partial

import numpy as np
from bench import Bench, measure_cpu_seconds, measure_minimum, print_table
from sentences import create_hiero_task
from window import open_window, wait_until_idle

from engine.corpus import read_trees
from engine.corpus.parseval import compute_parseval
from engine.learn import learn_pcfg
from engine.parse.treebank import TreeParser
from engine.search import DECODERS
from workbench.model import load_translator
from workbench.project import ModelFiles, Project, read_project

# Beams that give each search nearly a full trace window of events on the test sentence.
LONG_SEARCHES = {"incremental": 9000, "cube": 30000, "agenda": 30000}


def measure_parser(bench: Bench) -> None:
    def generate_rows():
        for corpus in "europarl", "tatoeba":
            treebank, gold = (
                read_trees(bench.get_corpus_paths(corpus, part)[0]) for part in ("train", "test")
            )
            start = time.process_time()
            tree_parser, pairs, times = TreeParser(learn_pcfg(treebank)), [], []
            learning_seconds = time.process_time() - start
            for tree in filter(None, gold):
                start = time.process_time()
                pairs.append((tree_parser.parse(tree.words), tree))
                times.append((len(tree.words), 1000 * (time.process_time() - start)))
            slowest = max(ms for words, ms in times if words <= 25)
            mean = np.mean(times, axis=0)[1]
            yield (
                corpus,
                f"{compute_parseval(pairs).f1:.1f}",
                f"{learning_seconds:.1f}",
                f"{mean:.1f}",
                f"{slowest:.0f}",
            )

    print_table(
        "Corpus | F1 | Seconds to learn | Mean ms | Worst ms up to 25 words", generate_rows()
    )


def measure_tracing(bench: Bench) -> None:
    def time_decoding(translator, action, inputs, name):
        translator.forests.clear_cache()
        return measure_cpu_seconds(lambda: all(action(source, name) for source in inputs))

    def generate_rows():
        trees = load_translator(read_project(bench.get_project("europarl")).model)
        inputs = list(filter(None, read_trees(bench.get_corpus_paths("europarl", "dev")[0])))[:60]
        cases = [
            ("Trees", trees, decoder_name)
            for decoder_name, decoder in DECODERS.items()
            if decoder.supported_rules != "phrases"
        ]
        for kind, names in (
            ("hiero", ["cube", "incremental"]),
            ("phrase", ["phrase", "phrase-stack"]),
        ):
            directory, lm = (
                bench.shared / f"reference/{kind}-europarl",
                "reference/lm/europarl.de.3.arpa.gz",
            )
            sentence_translator = load_translator(
                ModelFiles(directory / "rules.gz", bench.shared / lm, directory / "weights")
            )
            cases += [(kind.title(), sentence_translator, name) for name in names]
        for title, translator, name in cases:
            sources = inputs if title == "Trees" else sentences
            plain, traced = (
                measure_minimum(time_decoding, translator, action, sources, name)
                for action in (translator.translate, translator.record)
            )
            yield title, f"`{name}`", f"{1000 * plain / len(sources):.2f}", f"{traced / plain:.2f}"

    path = bench.shared / "reference/hiero-europarl/input"
    sentences = path.read_text(encoding="utf-8").splitlines()[:60]
    print_table("Input | Decoder | ms | With a trace, times that", generate_rows())


def measure_live_editing(bench: Bench) -> None:
    with open_window(bench) as (session, main_window):
        print_table(
            "Action | Median ms | 95th percentile | Worst",
            _measure_live_actions(bench, session, main_window),
        )


def _measure_live_actions(bench: Bench, session, main_window):
    controller, timeline = session.decode_controller, main_window.context.timeline

    def time_action(action):
        start = time.perf_counter()
        action()
        wait_until_idle(main_window)
        return 1000 * (time.perf_counter() - start)

    def format_row(name, times):
        return name, *(f"{ms:.0f}" for ms in np.percentile(times, [50, 95, 100]))

    def measure_edits(title):
        times = {"weight": [], "rule": []}
        main_window.context.show_panel("weights")
        for index, entry in enumerate(session.inputs):
            if abs(len(entry.sentence.split()) - 25) <= 1 and len(times["rule"]) < 40:
                session.selection.request_input(index)
                wait_until_idle(main_window)
                for weight in 0.2, 0.4:
                    rule = next(
                        r for _, r in controller.result.derivation.steps[3:] if "egfp" in r.features
                    )
                    times["rule"].append(time_action(partial(session.edits.disable_rule, rule)))
                    times["weight"].append(
                        time_action(partial(session.edits.set_weight, "lm", weight))
                    )
        return [
            format_row(f"Edit a {edit_kind}, {title}", entry) for edit_kind, entry in times.items()
        ]

    session.open_paths(
        [bench.get_project("europarl"), bench.get_corpus_paths("europarl", "test")[0]]
    )
    wait_until_idle(main_window)
    session.selection.request_input(
        next(n for n, e in enumerate(session.inputs) if len(e.sentence.split()) == 25)
    )
    for decoder, beam in LONG_SEARCHES.items():
        session.update_decoding(decoder=decoder, beam=beam)
        wait_until_idle(main_window)
        timeline.path_box.setCurrentIndex(1)
        events, steps = len(controller.result.history.recording.events), timeline.last_step
        seeks = np.random.default_rng(0).integers(steps, size=100).tolist()
        times = [time_action(partial(timeline.go_to, step)) for step in seeks]
        yield format_row(f"Seek in {events / 1e6:.1f} million events, `{decoder}`", times)
    session.update_decoding(decoder=None, beam=None)
    yield from measure_edits("trees")
    task = create_hiero_task(bench, "europarl")
    session.open_project(Project(), None)
    session.open_paths(
        [task.compiled, task.arpa, task.directory / "weights", task.directory / "input"]
    )
    wait_until_idle(main_window)
    yield from measure_edits("Hiero")
