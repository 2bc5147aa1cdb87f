"""A packed project is self-contained."""

import shutil
import zipfile
from dataclasses import replace

import pytest

from engine.core.errors import InputError
from workbench.experiments import storage
from workbench.packing import pack_project
from workbench.project import examples, read_project, write_project


@pytest.fixture
def project_directory(tmp_path):
    """Return a project whose files lie in several directories, two of them with the same name."""
    root = shutil.copytree(examples.DEFAULT_EXAMPLE, tmp_path / "original" / "data").parent
    (root / "test").mkdir(), (root / "model").mkdir()
    (root / "test" / "reference.txt").write_text("Bush met Sharon\n")
    project = read_project(root / "data")
    decode = replace(project.decode, references=root / "test" / "reference.txt")
    write_project(replace(project, decode=decode), root / "model")
    with (root / "model" / "project.toml").open("a") as file:
        file.write("# for chapter 3\n")
    return root / "model"


@pytest.mark.parametrize("name", ["packed", "packed.zip"])
def test_a_pack_works_after_it_is_moved_and_the_original_is_deleted(
    run_command, project_directory, tmp_path, name
):
    def describe_project(directory):
        project = read_project(directory)
        paths = project.corpus.target, project.decode.references
        return (
            run_command("decode", project.decode.input, "--project", directory, "--nbest", 2).out,
            run_command("runs", directory, 1, "--format", "jsonl").out,
            [path.read_text() for path in paths],
        )

    run_command("edit", project_directory, "--add", "(NP Shalong) ||| Ariel ||| logp=9")
    source = read_project(project_directory).decode.input
    run_command("experiment", source, "--project", project_directory, "--decoder", "cube")
    expected = describe_project(project_directory)
    run_command("pack", project_directory, "-o", name)
    shutil.rmtree(tmp_path / "original")
    if name.endswith(".zip"):
        zipfile.ZipFile(tmp_path / name).extractall(tmp_path)
    moved = (tmp_path / "packed").rename(tmp_path / "moved")
    assert describe_project(moved) == expected and "Ariel" in expected[0]
    assert {path.parent for path in read_project(moved).get_paths()} == {moved}
    assert "# for chapter 3" in (moved / "project.toml").read_text()


def test_packing_replaces_nothing_and_leaves_nothing_after_an_error(project_directory, tmp_path):
    with pytest.raises(InputError, match="the path exists"):
        pack_project(project_directory, tmp_path / "original")
    (tmp_path / "original" / "data" / "links.txt").unlink()
    with pytest.raises(InputError, match=r"links\.txt: .* missing"):
        pack_project(project_directory, tmp_path / "packed")
    assert [path.name for path in tmp_path.iterdir()] == ["original"]
    (tmp_path / "packed").mkdir()
    pack_project(project_directory, tmp_path / "packed", includes_corpus=False)
    assert read_project(tmp_path / "packed").corpus is None


def test_retraining_a_pack_keeps_an_external_model_and_the_record(run_command, write, tmp_path):
    write("source", "a b\na c\n"), write("target", "x y\nx z\n"), write("links", "0-0 1-1\n" * 2)
    corpus = "--source", "source", "--target", "target", "--align", "links"
    development_set = "--dev-source", "source", "--dev-target", "target"
    run_command("train", *corpus, "--order", 2, "-o", "external")
    run_command("train", *corpus, "--order", 4, *development_set, "-o", "model")
    weights = tmp_path / "model" / "weights"
    weights.write_text(weights.read_text().replace("0.085", "0.5"))
    run_command("train", *corpus, "--order", 4, "-o", "model", "--overwrite")
    project, external_lm = read_project(tmp_path / "model"), tmp_path / "external" / "lm.arpa"
    assert project.training.dev_source == tmp_path / "source"
    project = replace(project, model=replace(project.model, lm=external_lm))
    write_project(project, tmp_path / "model")

    run_command("pack", "model", "-o", "packed")
    run_command("train", "--project", "packed", "-o", "packed", "--overwrite")
    assert read_project(tmp_path / "packed").model.lm.read_text() == external_lm.read_text()
    run_command("pack", "model", "-o", "small", "--no-corpus")
    training = read_project(tmp_path / "small").training
    assert (training.order, training.dev_source) == (4, None)


def test_packed_experiments_still_refer_to_other_systems(run_command, project_directory, tmp_path):
    source, other = read_project(project_directory).decode.input, tmp_path / "original" / "data"
    run_command("experiment", source, "--project", project_directory, "--system", other)
    run_command("pack", project_directory, "-o", "packed")
    runs_directory = storage.get_runs_directory(tmp_path / "packed" / "project.toml")
    [path] = storage.list_experiment_files(runs_directory).values()
    systems = storage.read_experiment(path).systems
    assert {file and file.resolve().parent for file in systems.values()} == {None, other}
