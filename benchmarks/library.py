"""The library's main calls, on a small and a large input."""

import time
from itertools import islice

from bench import Bench, print_table
from sizes import System, build_systems

from engine.corpus import read_corpus, read_trees
from engine.corpus.concordance import Concordance
from engine.extract import GhkmSettings, HieroSettings, extract_rules, rules_of
from engine.generate import Generator
from engine.grammar import Edits, flatten, invert, read_grammar, restore, write_grammar
from engine.grammar.kinds import kinds_of
from engine.lm import estimate, read_language_model, write_arpa
from engine.search import Translator
from engine.transform import binarize
from workbench.batch import translate_all
from workbench.choosing import chooser
from workbench.evaluation import evaluate
from workbench.explaining import explain
from workbench.replay import replay


def measure_library(bench: Bench) -> None:
    small, large = (
        _time_calls(system, bench.scratch / "output") for system in build_systems(bench)
    )
    print_table("Call | Small, ms | Large", ((name, small[name], large[name]) for name in small))


def _time_calls(system: System, output) -> dict[str, str]:
    def time_call(call, *arguments, name=""):
        start = time.perf_counter()
        result = call(*arguments)
        times[name or f"`{call.__name__}`"] = f"{1000 * (time.perf_counter() - start):,.1f}"
        return result

    times = {}
    corpus, trees = time_call(read_corpus, *system[:3]), time_call(read_trees, system.input)
    time_call(Concordance, corpus)
    time_call(rules_of, corpus[0], HieroSettings())
    time_call(extract_rules, corpus, GhkmSettings())
    time_call(write_arpa, time_call(estimate, corpus.target_sentences, 5), output)
    lm, grammar = time_call(read_language_model, output), time_call(read_grammar, system.grammar)
    time_call(write_grammar, grammar, output)
    for call in kinds_of, invert, flatten:
        time_call(call, grammar)
    time_call(restore, time_call(binarize, grammar, "synchronous"))
    generator = time_call(Generator, grammar)
    time_call(list, islice(generator.sample(1), 100), name="`sample`, 100 pairs")
    translator, [long] = time_call(Translator, grammar, lm), read_trees(system.long)
    texts = [
        outcome.text
        for outcome in time_call(list, translate_all(translator, trees), name="`translate_all`")
    ]
    time_call(evaluate, texts, [system.references])
    best = time_call(translator.translate, long, name="`translate`, LONG")
    time_call(translator.nbest, long, 100, name="`nbest`, 100 of LONG")
    recording = time_call(translator.record, long, name="`record`, LONG")[1]
    time_call(replay, recording, grammar, name="`replay`, LONG")
    time_call(explain, translator, long, " ".join(best.words[1:]), name="`explain`, LONG")
    time_call(chooser, translator, long, name="`chooser`, LONG")
    time_call(translator.edited, Edits().disabling(best.applications[-1].rule))
    return times
