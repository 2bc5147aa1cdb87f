import shutil

import pytest

from engine.core.errors import EspalierError, InputError
from engine.grammar import Edits, parse_rule
from support.paths import STORED
from workbench.cli import qt_check
from workbench.project import (
    About,
    CorpusFiles,
    Debugger,
    Decoding,
    ModelFiles,
    Project,
    examples,
    read_project,
    write_project,
)
from workbench.project.file_detection import build_project, detect_file_kind
from workbench.replay.breakpoints import Breakpoint


def create_full_project(directory):
    return Project(
        About("A “title”", 'Notes with "quotes"'),
        CorpusFiles(
            directory / "data/a b.trees", directory / "data/é.txt", directory / "data/links", True
        ),
        ModelFiles(
            *(directory / "grammar", directory / "lm", directory / "weights", "travatar", "head"),
            parser=directory / "parser",
            edits=Edits(
                {"lm": 0.4},
                (parse_rule('S -> "a|" ||| b ||| f=0.5'),),
                (parse_rule("S -> a ||| c"),),
            ),
        ),
        Decoding(directory / "input", directory / "references", "incremental", 0),
        Debugger(2, None, "b", True, 0, 7, (Breakpoint("node", "NP 1-2"),)),
    )


def test_a_project_moves_with_its_directory(tmp_path):
    (tmp_path / "old").mkdir()
    write_project(create_full_project(tmp_path / "old"), tmp_path / "old")
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert read_project(tmp_path / "new") == create_full_project(tmp_path / "new")


def test_the_stored_version_still_opens():
    assert read_project(STORED / "project-1.toml") == create_full_project(STORED.resolve())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 2", "toml:1: .*upgrade"),
        ("[model]", "expected format = 1"),
        ("format = 1\n[model\n", "toml:2: not a project file"),
        ("format = 1\n[model]\ngramar = 'g'", "toml:3: .*found gramar"),
        ("format = 1\n[decode]\nbeam = 'wide'", "toml:3: beam must be an integer"),
        ("format = 1\n[corpus]\nsource = 'a'", "toml:2: .*lacks target"),
        ("format = 1\n[decode]\ndecoder = 'cub'", "toml:3: decoder must be one of"),
        ("format = 1\n[debugger]\ntrees = [1]", "toml:3: trees must be a list of quoted"),
    ],
)
def test_a_bad_project_is_named_by_line(write, text, message):
    with pytest.raises(InputError, match=message):
        read_project(write("project.toml", text))


def test_an_update_that_tomlkit_gets_wrong_is_written_anew(tmp_path, monkeypatch):
    write_project(Project(About("old")), tmp_path)
    monkeypatch.setattr("workbench.project.storage.update_document", lambda text, *_: text)
    write_project(Project(About("new")), tmp_path)
    assert read_project(tmp_path).about.title == "new"


def test_files_are_sorted_into_a_project_by_their_content(write, chinese):
    kinds = {
        examples.DEFAULT_EXAMPLE: "project",
        examples.DEFAULT_EXAMPLE / "grammar.txt": "grammar",
        examples.DEFAULT_EXAMPLE / "lm.arpa": "lm",
        STORED / "compiled-1": "grammar",
        STORED / "tiny.kenlm": "lm",
        write("w", "lm=0.5\nw -1\n"): "weights",
    }
    assert {path: detect_file_kind(path) for path in kinds} == kinds
    corpus = [chinese / "train.links", chinese / "train.zh.trees", chinese / "train.en"]
    assert build_project(corpus).corpus == read_project(chinese).corpus
    assert build_project(corpus[1:]).decode == Decoding(*corpus[1:])
    with pytest.raises(EspalierError, match="three files"):
        build_project(corpus[:2])


def test_a_missing_qt_library_gets_its_install_line(monkeypatch):
    monkeypatch.setattr(qt_check.sys, "platform", "linux")
    monkeypatch.setattr(
        qt_check, "_can_load", lambda name: "cursor" not in name and "EGL" not in name
    )
    monkeypatch.setattr(qt_check.shutil, "which", lambda name: name == "apt-get")
    with pytest.raises(EspalierError, match=r"sudo apt-get install libegl1 libxcb-cursor0$"):
        qt_check.require_qt("xcb")
