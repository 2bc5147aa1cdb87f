"""Tests of the code paths for systems that lack `fork` and other POSIX calls."""

import os
import re
import subprocess
import sys
import threading
import warnings
from contextlib import nullcontext

import pytest

from engine.core import operating_system, parallel, workers
from engine.core.progress import ignore_progress
from engine.corpus import Corpus, read_corpus, read_trees
from engine.extract import extract_rules
from engine.forest.em import Running
from engine.grammar import parse_grammar, read_grammar, write_grammar
from engine.search import Translator
from support.paths import ROOT
from workbench import training
from workbench.aligning import Learning, learn
from workbench.batch import translate_all
from workbench.experiments import Plan, run_experiment
from workbench.model import load_translator
from workbench.project import CorpusFiles
from workbench.tuning import Tuning, tune

POSIX_CALLS = re.compile(
    r"os\.(fork|kill|killpg|setpgrp|setsid|preadv|link|register_at_fork|sched_\w+|O_TMPFILE)\b"
    r"|signal\.SIG(HUP|KILL|PIPE|ALRM)|madvise|send_handle|QSocketNotifier|/proc/|select\.select"
    r"|import (fcntl|resource)\b"
)
REMOVE_POSIX = """
import mmap, os, signal
for module, names in [
    (os, "fork killpg setpgrp setsid preadv register_at_fork O_TMPFILE"),
    (signal, "SIGHUP"),
    (mmap, "MADV_DONTNEED"),
]:
    for name in names.split():
        delattr(module, name)
"""


@pytest.fixture(scope="module")
def files(chinese):
    return CorpusFiles(*(chinese / f"train.{kind}" for kind in ("zh.trees", "en", "links")))


@pytest.fixture(scope="module")
def model(files, tmp_path_factory):
    return training.train(files, tmp_path_factory.mktemp("model"), jobs=1).project.model


@pytest.fixture
def payloads(monkeypatch):
    """Force the spawn start method, and collect each serialized task."""

    def serialize_task(task):
        collected.append(original(task))
        return collected[-1]

    collected, original = [], workers.serialize_task
    monkeypatch.setenv(parallel.START_METHOD_VARIABLE, "spawn")
    monkeypatch.setattr(workers, "serialize_task", serialize_task)
    return collected


def test_posix_calls_are_confined_to_one_module():
    sources = [path for name in ("engine", "workbench") for path in (ROOT / name).rglob("*.py")]
    callers = [path.name for path in sources if POSIX_CALLS.search(path.read_text("utf-8"))]
    assert callers == ["operating_system.py"]


def test_the_commands_work_without_posix_calls(write, tmp_path):
    write("sitecustomize.py", REMOVE_POSIX)
    search_path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, ROOT / "scripts/check_installation.py"]
    environment = os.environ | {"PYTHONPATH": search_path}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0 and "Traceback" not in result.stderr, result.stderr


def test_a_process_with_threads_is_not_forked():
    (thread := threading.Thread(target=(stop := threading.Event()).wait)).start()
    try:
        with warnings.catch_warnings(action="error"):
            assert (
                list(parallel.map_in_parallel(abs, range(-40, 0), 2, "", ignore_progress))[-1] == 1
            )
    finally:
        stop.set()
        thread.join()


def test_a_long_job_is_spawned_without_running_the_callers_script_again(write):
    script = """
import os, threading
from engine.core import parallel
parallel._MIN_SECONDS_TO_SPAWN = 0
threading.Thread(target=threading.Event().wait, daemon=True).start()
print("started")
ids = list(parallel.map_in_parallel(lambda _: os.getpid(), range(5), 2, "", lambda *_: None, 1))
print([process_id == os.getpid() for process_id in ids])
"""
    command = [sys.executable, "-W", "error", write("script.py", script)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("started\n[True, False, False, False, False]\n", "")


def test_spawned_workers_translate_tune_and_measure_as_one_process(model, chinese, payloads):
    translator, trees = load_translator(model), read_trees(chinese / "test.zh.trees")
    references = (chinese / "test.en").read_text().splitlines()
    in_memory = Translator(translator.grammar, translator.lm, None, None, translator.tree_parser)

    def run_all(jobs):
        plan, settings = Plan(["cube"], beams=[1, 9]), Tuning(iterations=1, restarts=1, nbest=5)
        runs = run_experiment(translator, trees, references, plan, jobs=jobs).runs
        return (
            list(translate_all(in_memory, [tree.words for tree in trees], jobs=jobs)),
            list(tune(translator, trees, [references], settings, jobs=jobs)),
            [run.texts for run in runs],
        )

    assert run_all(2) == run_all(1)
    assert len(payloads) >= 4 and all(payloads)
    assert len(payloads[0]) < len(payloads[1]) / 10, "a loaded model is sent as its loader"


def test_workers_never_load_files_that_have_changed(model, write, payloads):
    grammar = write("rules", "S -> a ||| old\n")
    translator = load_translator(type(model)(grammar))
    grammar.write_text("S -> a ||| changed\n")
    assert {outcome.text for outcome in translate_all(translator, ["a"] * 40, jobs=2)} == {"old"}
    assert payloads == [None]


@pytest.mark.parametrize("method", ["itg", "realign", "binarize"])
def test_learning_is_the_same_in_spawned_workers(files, payloads, monkeypatch, method):
    def run_in_process(task, worker_count):
        """Deserialize the task as a worker would, without starting a process per iteration."""
        loaded = workers.pickle.loads(task)
        return nullcontext(lambda argument: lambda: loaded(argument))

    monkeypatch.setattr(workers, "start_pool", run_in_process)
    monkeypatch.setattr("engine.forest.em._BATCH", 20)
    corpus = Corpus(files.read().pairs[:40])
    results = [learn(corpus, Learning(method, rounds=1), Running(jobs)).corpus for jobs in (1, 2)]
    assert list(results[0]) == list(results[1]) and payloads and all(payloads)


def test_extraction_is_the_same_in_spawned_workers(files, payloads):
    corpus = read_corpus(files.source, files.target, files.links)
    assert list(extract_rules(corpus, jobs=2)) == list(extract_rules(corpus, jobs=1))
    assert len(payloads) == 1 and all(payloads)


def test_on_windows_an_open_grammar_does_not_keep_its_file_open(tmp_path, monkeypatch):
    monkeypatch.setattr(operating_system, "IS_WINDOWS", True)
    write_grammar(parse_grammar("S -> a ||| x"), path := tmp_path / "rules", "compiled")
    grammar = read_grammar(path)
    path.write_bytes(bytes(path.stat().st_size))  # An mmap would see this in-place write.
    assert [str(rule) for rule in grammar] == ["S -> a ||| x"]
