import multiprocessing
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from engine.extract import PhraseSettings
from engine.lm import estimate, read_language_model, write_arpa
from support.paths import ROOT
from support.recorded_searches import searches, translators  # noqa: F401
from workbench.project import CorpusFiles, examples, plugins
from workbench.training import train

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture
def trust_file(tmp_path, monkeypatch):
    """An empty list of trusted plugins, in place of the user's."""
    for name in "XDG_CONFIG_HOME", "APPDATA", "HOME":
        monkeypatch.setenv(name, str(tmp_path / "configuration"))
    yield plugins.get_trust_file()
    plugins.unload_plugins()


@pytest.fixture(scope="session")
def shared():
    directory = Path(os.environ.get("ESPALIER_SHARED", ROOT.parent / "shared"))
    if not (directory / "reference").is_dir():
        pytest.skip(f"the real corpora and reference results are not in {directory}")
    return directory


@pytest.fixture(scope="session")
def chinese():
    return examples.EXAMPLES_DIRECTORY / "everyday-chinese"


@pytest.fixture(scope="session")
def small_lm(tmp_path_factory):
    rng, path = random.Random(0), tmp_path_factory.mktemp("lm") / "lm.arpa"
    write_arpa(estimate([rng.choices("uuuvvwxa", k=rng.randint(1, 8)) for _ in range(30)], 3), path)
    return read_language_model(path)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def nltk_data(tmp_path, monkeypatch):
    """Create two small corpora in NLTK's directory layout, and set `NLTK_DATA`."""
    for name, text in {
        "comtrans/alignment-de-en.txt": "a b\nx y\n0-1 1-0\n",
        "treebank/combined/wsj_0001.mrg": "( (S (NP-SBJ (-NONE- *)) (VP (VB go))) )\n",
    }.items():
        (path := tmp_path / "nltk/corpora" / name).parent.mkdir(parents=True)
        path.write_text(text)
    monkeypatch.setenv("NLTK_DATA", str(tmp_path / "nltk"))


@pytest.fixture
def espalier(tmp_path):
    """Return a function that runs the CLI as a subprocess in `tmp_path` and checks its status."""

    def run_subprocess(*arguments, stdin=None, fails=False):
        command = [sys.executable, "-m", "workbench", *map(str, arguments)]
        result = subprocess.run(
            command, input=stdin or "", capture_output=True, encoding="utf-8", cwd=tmp_path
        )
        assert (result.returncode != 0) == fails, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run_subprocess


@pytest.fixture
def run_command(tmp_path, monkeypatch, capfd):
    """Return a function that runs the CLI in this process, in `tmp_path`, capturing its output."""
    from workbench.cli.app import run_command_line

    def run_command(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as exit_info:
            run_command_line(list(map(str, arguments)))
        output = capfd.readouterr()
        assert not exit_info.value.code, output.err
        return output

    monkeypatch.chdir(tmp_path)
    return run_command


@pytest.fixture
def forked_workers(request, monkeypatch):
    """Fork the window's workers from a server that has imported their modules once.

    Spawning them takes a second per test. A test that sets environment variables still spawns.
    """
    sets_environment = {"nltk_data", "toy_decoder", "trust_file"} & {*request.fixturenames}
    if "forkserver" in multiprocessing.get_all_start_methods() and not sets_environment:
        multiprocessing.set_forkserver_preload(["workbench.session.session"])
        monkeypatch.setattr("workbench.workers.process.START_METHOD", "forkserver")


@pytest.fixture
def user(qtbot, tmp_path_factory, forked_workers):
    from PySide6.QtCore import QSettings

    from support.window_user import User
    from workbench.session.session import Session
    from workbench.ui.shell.main_window import MainWindow

    session = Session()
    window = MainWindow(
        session,
        QSettings(str(tmp_path_factory.mktemp("settings") / "ini"), QSettings.Format.IniFormat),
    )

    def discard_changes(_):
        session.text.replace("", None)
        session.corpus.clear()
        session.project_state.stored = session.project

    qtbot.addWidget(window, before_close_func=discard_changes)
    window.show()
    session.open_paths([examples.DEFAULT_EXAMPLE])
    user = User(qtbot, window)
    user.wait()
    yield user
    session.close()
    assert not multiprocessing.active_children()


@pytest.fixture(scope="module")
def chinese_systems(chinese, tmp_path_factory):
    directory = tmp_path_factory.mktemp("systems")
    corpus = CorpusFiles(*(chinese / f"train.{kind}" for kind in ("zh.trees", "en", "links")))
    train(corpus, directory / "trees")
    train(corpus, directory / "phrases", PhraseSettings(), reordering=False)
    return directory
