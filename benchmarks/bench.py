"""Shared by the benchmarks: corpus paths, timing functions and the table printer."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from engine.corpus import Tree, parse_tree
from workbench.reporting.tree_text import format_tree

RECORDED_CALIBRATION_SECONDS = 0.37
CORPORA = {"europarl": ("europarl-en-de", "de"), "tatoeba": ("tatoeba-en-zh", "zh")}
REPEATS = 3
# A child inherits its parent's peak memory usage, so a small process launches it.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, time.perf_counter() - start, used.ru_maxrss / 1024)
"""


class Usage(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


class Bench:
    def __init__(self, shared: Path, scratch: Path, peers: dict[str, Path | None]):
        self.shared, self.scratch, self.peers = shared, scratch, peers
        self.calibration_seconds = self.measure_calibration()

    def measure_calibration(self) -> float:
        return float(subprocess.check_output([sys.executable, self.shared / "yardstick"]))

    def scale_time(self, recorded: float) -> float:
        """Scale a peer's `recorded` time to this machine, by the ratio of the calibration times."""
        return recorded * self.calibration_seconds / RECORDED_CALIBRATION_SECONDS

    def get_corpus_paths(self, corpus: str, part: str) -> tuple[Path, Path, Path]:
        """Return the paths of the trees, target sentences and alignments of `part` of `corpus`."""
        directory, language = CORPORA[corpus]
        stem = self.shared / "data" / directory / part
        return tuple(Path(f"{stem}.{kind}.gz") for kind in ("en.tree", language, "align"))

    def get_corpus_flags(self, corpus: str) -> list:
        trees, target, links = self.get_corpus_paths(corpus, "train")
        return ["--source", trees, "--target", target, "--align", links]

    def get_project(self, corpus: str) -> Path:
        if not (directory := self.scratch / corpus).exists():
            run_espalier("train", *self.get_corpus_flags(corpus), "-o", directory)
        return directory


def measure(*command, stdin: Path | str = os.devnull, directory: Path | None = None) -> Usage:
    arguments = [str(part) for part in command]
    with Path(stdin).open("rb") as source:
        result = subprocess.run(
            [sys.executable, "-c", _LAUNCHER, *arguments],
            stdin=source,
            capture_output=True,
            cwd=directory,
        )
    if result.returncode:
        sys.exit(f"failed: {' '.join(arguments)}")
    return Usage(*map(float, result.stdout.split()))


def run_espalier(*arguments) -> Usage:
    return measure(sys.executable, "-m", "workbench", *arguments)


def measure_minimum(function, *arguments, **options):
    return min(function(*arguments, **options) for _ in range(REPEATS))


def measure_cpu_seconds(function) -> float:
    start = time.process_time()
    function()
    return time.process_time() - start


def print_table(titles: str, rows) -> None:
    print(f"| {titles} |\n|{'---|' * len(titles.split('|'))}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()


def concatenate_trees(trees: list[Tree], min_words: int = 100) -> list[Tree]:
    """Join consecutive `trees` under new roots, each with at least `min_words` words."""
    concatenated, group = [], []
    for tree in filter(None, trees):
        group.append(tree)
        if sum(len(member.words) for member in group) >= min_words:
            concatenated.append(parse_tree(f"(ROOT {' '.join(map(format_tree, group))})"))
            group = []
    return concatenated
