"""A decoder takes one module and one registration, as docs/architecture.md describes."""

import os
import runpy
import shutil
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pytest

import engine
from engine.corpus import read_trees
from engine.search import DECODERS, Decoder
from engine.search.decoders import BottomUpScheduleName, list_comparable_decoders
from workbench.experiments.running import Plan
from workbench.model import load_translator
from workbench.project import examples, read_project
from workbench.replay import replay
from workbench.replay.schedules import SCHEDULES

TOY_MODULE = """
from engine.search.cube import run_cube_pruning


def run_greedy_search(forest, beam_width, nbest_size, trace):
    return run_cube_pruning(forest, 1, nbest_size, trace)
"""
TOY_IMPORT = "from greedy_search import run_greedy_search\n"
TOY_RECORD = """Decoder(
    "greedy",
    "One pop for each node.",
    "no paper",
    run_greedy_search,
    1,
    is_exact=False,
    title="Greedy search", replay_schedule="generic",
    comparison_group="syntax-based",
)"""
REGISTRY_START = "DECODERS = {\n    decoder.name: decoder\n    for decoder in (\n"
EXPECTED_TRANSLATION = "Bush held talks with Sharon"
TOY_ARGUMENTS = (
    examples.DEFAULT_EXAMPLE / "input.trees",
    "--project",
    examples.DEFAULT_EXAMPLE,
    "--decoder",
    "greedy",
)


@pytest.fixture(scope="module")
def extended_source_directory(tmp_path_factory):
    """Return a directory with a copy of `engine` in which the toy decoder is registered."""
    directory = tmp_path_factory.mktemp("source")
    shutil.copytree(Path(engine.__file__).parent, directory / "engine", copy_function=os.symlink)
    (directory / "greedy_search.py").write_text(TOY_MODULE)
    registry_path = directory / "engine/search/decoders.py"
    source = registry_path.read_text(encoding="utf-8")
    assert REGISTRY_START in source
    registry_path.unlink()  # Writing through the symbolic link would change the original.
    source = source.replace(REGISTRY_START, f"{TOY_IMPORT}{REGISTRY_START}{TOY_RECORD},\n")
    registry_path.write_text(source, encoding="utf-8")
    return directory


@pytest.fixture
def toy_decoder(extended_source_directory, monkeypatch):
    """Register the toy decoder in this process, and in every process that it starts."""
    monkeypatch.syspath_prepend(extended_source_directory)
    monkeypatch.setenv("PYTHONPATH", str(extended_source_directory), prepend=os.pathsep)
    registry = runpy.run_path(str(extended_source_directory / "engine/search/decoders.py"))
    monkeypatch.setitem(DECODERS, "greedy", Decoder(**vars(registry["DECODERS"]["greedy"])))


@pytest.fixture(scope="module")
def translator():
    return load_translator(read_project(examples.DEFAULT_EXAMPLE).model)


@pytest.fixture(scope="module")
def tree():
    return read_trees(examples.DEFAULT_EXAMPLE / "input.trees")[0]


def test_registered_decoder_translates_in_python(toy_decoder, translator, tree):
    assert translator.translate(tree, "greedy").text == EXPECTED_TRANSLATION


def test_registered_decoder_joins_its_comparison_group(toy_decoder, translator):
    assert "greedy" in list_comparable_decoders("cube")
    assert "greedy" not in list_comparable_decoders("phrase")
    assert list_comparable_decoders("agenda") == ["agenda"]
    assert Plan(["greedy"]).select_decoders(translator) == [DECODERS["greedy"]]


@pytest.mark.parametrize(
    ("schedule_name", "expected_inset", "expected_action"),
    [("generic", None, "COMBINE"), ("cube-pruning", "cube", "PUSH")],
)
def test_replay_uses_the_declared_schedule(
    toy_decoder, translator, tree, schedule_name, expected_inset, expected_action
):
    DECODERS["greedy"] = replace(DECODERS["greedy"], replay_schedule=schedule_name)
    search = replay(translator.record(tree, "greedy")[1], translator.grammar)
    scenes = [search.scene(time) for time in search.get_all_times()]
    assert search.inset == expected_inset
    assert {scene.action for scene in scenes} & {"COMBINE", "PUSH"} == {expected_action}
    assert EXPECTED_TRANSLATION in " ".join(scenes[-1].output)


def test_registered_decoder_runs_on_the_command_line(toy_decoder, espalier):
    result = espalier("decode", *TOY_ARGUMENTS)
    assert result.stdout == f"{EXPECTED_TRANSLATION}\n"
    result = espalier("trace", *TOY_ARGUMENTS, "--whole")
    assert "\tCOMBINE\t" in result.stdout


def test_registered_decoder_runs_in_the_window(toy_decoder, user):
    user.choose(user.settings.decoder, "Greedy search")
    search = user.timeline.position.replay
    assert (search.recording.decoder, search.inset) == ("greedy", None)
    assert user.result.best.text == EXPECTED_TRANSLATION


@pytest.mark.parametrize(
    "name", [name for name, decoder in DECODERS.items() if decoder.supported_rules != "phrases"]
)
def test_replay_is_independent_of_the_decoder_name(name, translator, tree, monkeypatch):
    def describe_search(decoder_name):
        search = replay(translator.record(tree, decoder_name)[1], translator.grammar)
        return search.inset, [search.scene(time) for time in search.get_all_times()]

    monkeypatch.setitem(DECODERS, "renamed", replace(DECODERS[name], name="renamed"))
    assert describe_search("renamed") == describe_search(name)


def test_replay_schedule_is_required():
    with pytest.raises(TypeError, match="replay_schedule"):
        Decoder("greedy", "One pop for each node.", "no paper", DECODERS["cube"].search, 1)


@pytest.mark.parametrize(
    ("name", "schedule_name"),
    [
        ("cube", "unknown"),
        ("cube", "phrase-beam"),
        ("incremental", "generic"),
        ("phrase", "incremental-beam"),
    ],
)
def test_incompatible_replay_schedule_is_rejected(name, schedule_name):
    with pytest.raises(ValueError, match=f"decoder '{name}' must be .* got '{schedule_name}'"):
        replace(DECODERS[name], replay_schedule=schedule_name)


def test_every_bottom_up_schedule_name_has_a_class():
    assert set(SCHEDULES) == set(get_args(BottomUpScheduleName))
