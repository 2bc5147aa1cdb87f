"""Running Travatar and Moses2 on an export of a task's model and input."""

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from bench import measure

from engine.core.escapes import unescape_moses
from engine.grammar import read_grammar
from engine.search import Translator
from workbench.project import Decoding, Project
from workbench.system_export import export_translator

MOSES_PASSES = 3


class Peer(NamedTuple):
    command: list
    directory: Path
    """The system's directory, from which its configuration names the other files."""
    input: Path
    sentences: int
    passes: int = 1

    def measure_load_seconds(self) -> float:
        return measure(*self.command, directory=self.directory).cpu

    def measure_milliseconds(self) -> float:
        """Return the CPU milliseconds per sentence, excluding the load time."""
        total_seconds = measure(*self.command, stdin=self.input, directory=self.directory).cpu
        return 1000 * (total_seconds - self.measure_load_seconds()) / (self.sentences * self.passes)

    def translate(self, *flags) -> list[str]:
        with self.input.open("rb") as source:
            command = list(map(str, [*self.command, *flags]))
            output = subprocess.check_output(
                command, stdin=source, stderr=subprocess.DEVNULL, cwd=self.directory
            )
        return output.decode().split("\n")[: self.sentences]


class Moses(Peer):
    def translate(self, *flags) -> list[str]:
        return list(map(unescape_moses, super().translate(*flags)))

    def compute_scores(self) -> list[float]:
        return [float(line.split()[0]) for line in self.translate("-output-hypo-score", 1)]


def create_travatar_peer(task, pop_limit: int = 100, with_lm: bool = True) -> Peer | None:
    if not (program := task.bench.peers["travatar"]):
        return None
    directory = _export_task(task, "travatar", with_lm)
    # The trees of every task are already binarized.
    flags = ["-config_file", "travatar.ini", "-binarize", "none", "-pop_limit", pop_limit]
    return Peer([program.absolute(), *flags], directory, directory / "input", len(task))


def create_moses_chart_peer(task) -> Peer | None:
    return _export_to_moses(task, 100)


def create_moses_phrase_peer(task) -> Peer | None:
    return _export_to_moses(task, 300)


def create_moses_peer(task, directory: Path, flags: list, passes: int = MOSES_PASSES) -> Moses:
    """Run the system in `directory`. It has no cross-sentence cache, so passes only cut noise."""
    repeated_input = task.bench.scratch / f"{directory.name}.input"
    repeated_input.write_bytes((directory / "input").read_bytes() * passes)
    command = [task.bench.peers["moses2"].absolute(), "-f", "moses.ini", "-threads", 1, *flags]
    return Moses(command, directory, repeated_input, len(task), passes)


def _export_to_moses(task, pop_limit: int) -> Peer | None:
    if not task.bench.peers["moses2"]:
        return None
    flags = ["-cube-pruning-pop-limit", pop_limit]
    return create_moses_peer(task, _export_task(task, "moses"), flags)


def _export_task(task, toolkit: str, with_lm: bool = True) -> Path:
    directory = Path(tempfile.mkdtemp(prefix=toolkit, dir=task.bench.scratch))
    lm = task.lm if with_lm else None
    translator = Translator(read_grammar(task.compiled), lm, task.weights)
    project = Project(decode=Decoding(task.directory / "input"))
    export_translator(translator, toolkit, directory, project)
    return directory
