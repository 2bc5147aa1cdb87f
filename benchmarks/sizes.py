"""A small and a large system, on which every command, call and action is timed."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from bench import Bench, concatenate_trees, run_espalier

from engine.core.files import write_lines
from engine.corpus import read_trees
from workbench.project import examples
from workbench.reporting.tree_text import format_tree


class System(NamedTuple):
    source: Path
    target: Path
    links: Path
    input: Path
    references: Path
    long: Path
    """One tree of over 100 words."""
    model: Path

    @property
    def corpus_flags(self) -> list:
        return ["--source", self.source, "--target", self.target, "--align", self.links]

    @property
    def grammar(self) -> Path:
        return self.model / "grammar.compiled"


@cache
def build_systems(bench: Bench) -> tuple[System, System]:
    """Train the small and the large system with 5-gram models, on which no search was tuned."""

    def train_system(name, *files):
        system = System(*files, bench.scratch / f"{name}.long", bench.scratch / name)
        write_lines(
            system.long, [format_tree(concatenate_trees(list(read_trees(system.input)) * 9)[0])]
        )
        run_espalier("train", *system.corpus_flags, "--order", 5, "-o", system.model)
        return system

    names = "train.zh.trees", "train.en", "train.links", "test.zh.trees", "test.en"
    return (
        train_system(
            "small", *(examples.EXAMPLES_DIRECTORY / "everyday-chinese" / name for name in names)
        ),
        train_system(
            "large",
            *bench.get_corpus_paths("europarl", "train"),
            *bench.get_corpus_paths("europarl", "dev")[:2],
        ),
    )
