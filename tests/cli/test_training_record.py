"""A project records how it was trained, and training repeats that."""

from dataclasses import fields, replace

import pytest

from engine.core.errors import InputError
from engine.extract import PRESETS, PhraseSettings
from engine.extract.settings import METHODS
from workbench.project import Project, Training, read_project, write_project


@pytest.fixture
def corpus_options(chinese, write):
    names = {"--source": "train.zh.trees", "--target": "train.en", "--align": "train.links"}
    paths = {
        flag: write(name, "".join((chinese / name).read_text("utf-8").splitlines(True)[:40]))
        for flag, name in names.items()
    }
    return [argument for entry in paths.items() for argument in entry]


def test_training_repeats_the_recorded_options_unless_they_are_given(
    run_command, corpus_options, chinese, tmp_path
):
    options = "--method", "phrases", "--max-length", 3, "--keep", "all", "--order", 2
    development_set = "--dev-source", chinese / "test.zh.trees", "--dev-target", chinese / "test.en"
    run_command("train", *corpus_options, *options, *development_set, "-o", "first", "--jobs", 1)
    expected = Training(
        PhraseSettings(3, keep=None), 2, development_set[1], (development_set[3],), True
    )
    assert read_project(tmp_path / "first").training == expected

    run_command("train", "--project", "first", "-o", "second", "--jobs", 1)
    for name in "grammar.compiled", "reordering.compiled", "lm.arpa", "weights":
        assert (tmp_path / "second" / name).read_bytes() == (tmp_path / "first" / name).read_bytes()
    run_command("train", "--project", "first", "-o", "first", "--overwrite", "--tight", "--jobs", 1)
    settings = replace(expected.settings, tight=True)
    assert read_project(tmp_path / "first").training == replace(expected, settings=settings)


@pytest.mark.parametrize(
    "settings", [*(method() for method in METHODS.values()), *PRESETS["moses"].values()]
)
def test_every_setting_is_stored(tmp_path, settings):
    write_project(project := Project(training=Training(settings, 4)), tmp_path)
    assert read_project(tmp_path) == project
    table = (tmp_path / "project.toml").read_text().partition("[training.extraction]")[2]
    assert table.count("=") == 1 + len(fields(settings))


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ('method = "magic"', "method must be one of"),
        ('method = "phrases"\ncompose = 2', "phrases has no setting compose"),
        ('method = "hiero"\nmax_length = "none"', "max_length must be of type int, got 'none'"),
        ('method = "hiero"\nkeep = 0', "keep must be at least 1, got 0"),
    ],
)
def test_an_invalid_setting_is_reported_with_its_table(write, entries, cause):
    text = f"format = 1\n[training]\norder = 3\n[training.extraction]\n{entries}\n"
    with pytest.raises(InputError, match=rf"project\.toml:4: .*{cause}"):
        read_project(write("project.toml", text))
