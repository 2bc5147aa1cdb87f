"""Tests of jobs interrupted by a full disk, a signal, a worker crash, an error or closing."""

import json
import multiprocessing
import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import psutil
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMessageBox

from engine.core.errors import EspalierError
from engine.core.files import write_text
from engine.core.parallel import map_in_parallel
from engine.core.progress import ignore_progress
from engine.extract import HieroSettings
from workbench import training
from workbench.project import CorpusFiles, examples

CHINESE = examples.EXAMPLES_DIRECTORY / "everyday-chinese"


@pytest.mark.parametrize("command", ["extract hiero -o kept", "train -o model --overwrite"])
@pytest.mark.parametrize("max_file_bytes", [2_000, 300_000])
def test_a_full_disk_loses_nothing_and_leaves_nothing(write, tmp_path, command, max_file_bytes):
    write("kept", "old")
    (tmp_path / "model").mkdir()
    write("model/weights", "old")
    names = {"--source": "zh.trees", "--target": "en", "--align": "links"}
    corpus = [f"{flag}={CHINESE}/train.{kind}" for flag, kind in names.items()]
    result = subprocess.run(
        [sys.executable, "-m", "workbench", *command.split(), *corpus],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes)
        ),
    )
    assert result.returncode == 1 and result.stderr.count("\n") == 1, result.stderr
    files = {path.name: path.read_text() for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {"kept": "old", "weights": "old"}


def test_a_full_disk_on_standard_output_is_reported():
    command = [sys.executable, "-m", "workbench", "lm", CHINESE / "train.en"]
    with Path("/dev/full").open("wb") as full_device:
        result = subprocess.run(command, stdout=full_device, stderr=subprocess.PIPE, text=True)
    assert (
        result.stderr
        == "espalier: standard output: cannot write the output: No space left on device\n"
    )


@pytest.mark.parametrize("has_unnamed_files", [True, False])
def test_a_file_that_is_replaced_keeps_its_mode(write, tmp_path, monkeypatch, has_unnamed_files):
    if not has_unnamed_files:
        monkeypatch.delattr(os, "O_TMPFILE")
    (path := write("private", "old")).chmod(0o600)
    write_text(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)
    assert list(tmp_path.iterdir()) == [path]


def test_a_worker_that_dies_in_the_middle_of_a_result_is_reported(monkeypatch):
    monkeypatch.setenv("ESPALIER_START_METHOD", "spawn")

    def send_partial_result(connection, _):
        os.write(connection.fileno(), (1000).to_bytes(4) + bytes(500))
        os._exit(1)

    def run_task(number):
        if number == 3:
            Connection.send = send_partial_result
        return bytes(100_000)

    with pytest.raises(EspalierError, match="killed"):
        list(map_in_parallel(run_task, range(8), 2, "", ignore_progress, 1))
    assert not multiprocessing.active_children()


STOP_ACTIONS = {
    "worker": lambda process: process.children()[0].kill(),
    "parent": lambda process: process.kill(),
    "interrupt": lambda process: os.killpg(process.pid, signal.SIGINT),
    "hang-up": lambda process: os.killpg(process.pid, signal.SIGHUP),
}


@pytest.mark.parametrize("stop", STOP_ACTIONS)
def test_a_batch_that_is_stopped_leaves_no_file_and_no_process(write, tmp_path, stop):
    def restore_signal_handlers():
        for number in signal.SIGINT, signal.SIGHUP:
            signal.signal(number, signal.SIG_DFL)

    example_directory = examples.DEFAULT_EXAMPLE
    trees = write("input", (example_directory / "input.trees").read_text() * 10_000)
    command = [
        "decode",
        trees,
        "--project",
        example_directory,
        "--jobs",
        "2",
        "-o",
        write("kept", "old"),
    ]
    process = psutil.Popen(
        [sys.executable, "-m", "workbench", *command, "--nbest", "9", "--format", "jsonl"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=restore_signal_handlers,
    )
    while len(workers := process.children()) < 2 or not all(w.cpu_times().user for w in workers):
        assert process.poll() is None
    STOP_ACTIONS[stop](process)
    stderr = process.communicate()[1]  # This also waits for the workers, which share stderr.
    assert process.returncode and "Traceback" not in stderr
    assert ("killed" in stderr) == (stop == "worker")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["input", "kept"]
    assert (tmp_path / "kept").read_text() == "old"


@pytest.mark.parametrize("stop", ["close", "kill"])
def test_training_that_the_window_stops_leaves_nothing(
    user, qtbot, write, tmp_path, monkeypatch, stop
):
    kinds = "zh.trees", "en", "links"
    files = [write(kind, (CHINESE / f"train.{kind}").read_text() * 30) for kind in kinds]
    session, stages = user.session, []
    session.background_queue.progressed.connect(lambda report: stages.append(report.stage))
    job = partial(training.train, CorpusFiles(*files), tmp_path / "model", HieroSettings())
    session.background_queue.submit(job, on_success=stages.append)
    worker = psutil.Process(session.background_queue._worker._process.pid)
    qtbot.waitUntil(lambda: "Extracting rules" in stages, timeout=60_000)
    processes = [worker, *worker.children()]
    if stop == "kill":
        worker.kill()
        qtbot.waitUntil(lambda: not session.background_queue.is_busy)
        assert "killed" in user.get_dialog(QMessageBox).text()
        user.answer("OK")
        user.open_example("passive")
        assert user.result
    else:
        monkeypatch.setattr("workbench.ui.shell.main_window.LONG_JOB_SECONDS", 0)
        assert not user.window.close()
        user.answer("Stop It")
        assert not user.window.isVisible()
        session.close()
    qtbot.waitUntil(lambda: not any(map(is_alive, processes)))
    assert sorted(tmp_path.iterdir()) == sorted(files)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_error_shows_a_dialog_and_the_window_keeps_running(user, qtbot, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    user.window.report_unexpected_errors()
    QTimer.singleShot(0, lambda: 1 / 0)
    qtbot.waitUntil(lambda: bool(user.window.findChild(QMessageBox)))
    assert "ZeroDivisionError" in user.get_dialog(QMessageBox).detailedText()
    user.answer("OK")
    user.open_example("passive")
    assert user.result


@pytest.fixture
def left_work(user, tmp_path):
    """Return the recovery directory of a window that exited with one link added."""
    user.drop(shutil.copytree(examples.DEFAULT_EXAMPLE, tmp_path / "p"))
    user.session.corpus.toggle_link(0, (0, 3))
    recovery = user.window.recovery
    assert recovery.save_snapshot()
    recovery_directory = shutil.copytree(recovery._directory, recovery._directory.with_name("left"))
    state = json.loads((recovery_directory / "rest.json").read_text())
    (recovery_directory / "rest.json").write_text(
        json.dumps(state | {"scratch": str(tmp_path / "gone")})
    )
    user.actions["file.save"].trigger()
    user.answer("Overwrite")
    recovery.offer_recovery()
    return recovery_directory


def test_recovery_does_not_undo_a_link_that_was_saved_since(user, left_work):
    user.answer("Recover")
    assert (0, 3) in user.session.corpus.content[0].links and not left_work.exists()


def test_recovery_keeps_the_old_copy_until_there_is_a_new_one(user, left_work, monkeypatch):
    monkeypatch.setattr(user.window.recovery, "save_snapshot", lambda: False)
    user.answer("Recover")
    assert (left_work / "rest.json").exists()
