"""Recorded searches of every decoder on a bundled corpus."""

import pickle

import pytest

from engine.corpus import read_corpus, read_trees
from engine.extract import HieroSettings, PhraseSettings, extract_rules
from engine.lm import estimate, read_language_model, write_arpa
from engine.search import DECODERS, Translator
from workbench.model import load_translator
from workbench.project import examples, read_project
from workbench.replay import replay


def record_bush_sharon():
    project = read_project(examples.DEFAULT_EXAMPLE)
    translator = load_translator(project.model)
    _, recording = translator.record(read_trees(project.decode.input)[0], "incremental")
    return replay(recording, translator.grammar)


@pytest.fixture(scope="module")
def translators(chinese, tmp_path_factory):
    corpus = read_corpus(chinese / "train.zh.trees", chinese / "train.en", chinese / "train.links")
    path = tmp_path_factory.mktemp("lm") / "lm.arpa"
    write_arpa(estimate(pair.target for pair in corpus), path)
    lm = read_language_model(path)
    return [
        Translator(extract_rules(corpus, settings), lm)
        for settings in (None, PhraseSettings(), HieroSettings())
    ]


@pytest.fixture(
    params=[
        (name, kind)
        for name, decoder in DECODERS.items()
        for kind in [[0, 2], [1]][decoder.supported_rules == "phrases"]
    ],
    ids=lambda param: f"{param[0]}-{('trees', 'phrases', 'hiero')[param[1]]}",
)
def searches(request, translators, chinese):
    name, translator = request.param[0], translators[request.param[1]]
    trees = [
        *read_trees(chinese / "test.zh.trees")[:2],
        "(IP (NP (NN 龙)) (VP (VV 喝) (NP (NN 茶))))",
    ]
    recorded = [translator.record(tree, name, 3) for tree in trees]
    return [
        (derivations[0], replay(pickle.loads(pickle.dumps(trace)), translator.grammar))
        for derivations, trace in recorded
    ]
