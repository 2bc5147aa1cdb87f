"""Projects that refer to another toolkit's system.

Such a project lists the system's files in the ordinary fields, so that they can be located, packed
and replaced like any others. The configuration says how those files are read and scored.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

from engine.core.errors import EspalierError, InputError
from engine.core.files import is_plain_file
from engine.grammar.dialects.compiled import MAGIC
from workbench.project.contents import ModelFiles, Project
from workbench.systems import System, Unsupported, UnsupportedError, read_system
from workbench.systems.checking import list_unsupported
from workbench.systems.loading import load_system_weights
from workbench.systems.paths import find_file


def fill_from_system(project: Project) -> Project:
    """Return `project` with its system's files and search settings where it has none of its own."""
    model, decode = project.model, project.decode
    assert model.system
    system = read_system(model.system)
    grammars, lms = system.grammar_paths, [lm.path for lm in system.lms]
    model = replace(
        model,
        system=system.path,
        grammar=next(iter(grammars), None),
        extra_grammars=tuple(grammars[1:]),
        lm=model.lm or next(iter(lms), None),
        extra_lms=model.extra_lms or tuple(lms[1:]),
        reordering=model.reordering or (system.reordering.path if system.reordering else None),
        weights=model.weights or system.weights_path,
        unknown_labels=model.unknown_labels or system.unknown_labels_path,
        binarize_trees=model.binarize_trees or system.tree_binarization,
    )
    if (model.lm or system.is_phrase_based) and decode.decoder in (None, system.decoder):
        beam = system.beam if decode.beam is None else decode.beam
        decode = replace(decode, decoder=system.decoder, beam=beam)
        if system.decoder == "cube":  # A toolkit's pop limit assumes no threshold beside it.
            decode = replace(decode, threshold=decode.threshold or math.inf)
    if system.is_phrase_based and decode.distortion_limit is None:
        decode = replace(decode, distortion_limit=system.distortion_limit)
    decode = replace(decode, lattice_values=decode.lattice_values or system.lattice_values)
    return replace(project, model=model, decode=decode)


def has_system_tables(files: ModelFiles) -> bool:
    """Return whether the grammars of `files` are a system's own, and not yet compiled into one."""
    return bool(files.system) and not (files.grammar and is_plain_file(files.grammar, MAGIC))


def open_system(files: ModelFiles) -> System:
    """Return the system of `files`, with the paths of `files` instead of its own."""
    assert files.system
    system = read_system(files.system)

    def move(old_path: Path, new_path: Path) -> Path:
        system.lines_by_path[new_path] = system.lines_by_path.get(old_path, 0)
        return new_path

    if has_system_tables(files):
        _check_count(system, "grammars", len(system.grammar_paths), len(files.grammars))
        paths = iter(files.grammars)
        system.tables = [
            table._replace(source=move(table.source, next(paths)))
            if isinstance(table.source, Path)
            else table
            for table in system.tables
        ]
    if files.lm and system.lms:
        _check_count(system, "language models", len(system.lms), len(files.lms))
        system.lms = [
            lm._replace(path=move(lm.path, path))
            for lm, path in zip(system.lms, files.lms, strict=True)
        ]
    else:  # The first keeps its name, under which the weights have it.
        system.lms = [lm._replace(max_order=None) for lm in system.lms[:1]]
    if system.reordering and files.reordering:
        path = move(system.reordering.path, files.reordering)
        system.reordering = system.reordering._replace(path=path)
    else:
        system.reordering = None
    system.unknown_labels_path = files.unknown_labels
    return system


def _check_count(system: System, noun: str, expected_count: int, count: int) -> None:
    if count != expected_count:
        cause = f"the number of the system's {noun} is {expected_count}, but {count} were given"
        raise InputError(system.path, None, cause)


def find_sentence_grammar(path: Path, input_path: Path, files: ModelFiles) -> Path:
    """Return the grammar that a line of `input_path` means by `path`, or else `path` itself."""
    directories = [input_path.parent, *([files.system.parent] if files.system else []), Path()]
    directories = [directory.absolute() for directory in directories]
    literal_paths = (item / path for item in directories if (item / path).is_file())
    moved_paths = (find_file(str(path), directory) for directory in directories)
    return next(filter(None, chain(literal_paths, moved_paths)), path)


def find_unsupported(files: ModelFiles) -> list[Unsupported]:
    """Return what the system of `files` needs and Espalier lacks, besides `files.omitted`."""
    if not files.system:
        return []
    system = open_system(files)
    weights_path = files.weights if files.weights and files.weights.is_file() else None
    unsupported = list_unsupported(system, load_system_weights(system, weights_path))
    return [item for item in unsupported if not (item.fallback and item.name in files.omitted)]


def check_system(files: ModelFiles) -> None:
    """Raise `InputError` if the system of `files` has unsupported parts or missing files."""
    if not files.system:
        return
    if unsupported := find_unsupported(files):
        raise UnsupportedError(files.system, unsupported)
    if missing_paths := [path for path in files.list_paths() if not path.exists()]:
        cause = f"cannot find {', '.join(map(str, missing_paths))}; give each one's new path"
        line = open_system(files).lines_by_path.get(missing_paths[0])
        raise InputError(files.system, line, f"{cause} with --locate")


def omit_features(project: Project, names: Iterable[str]) -> Project:
    """Return `project` with the choice to go without the unsupported parts called `names`."""
    model = project.model
    if not (names := [name for name in dict.fromkeys(names) if name not in model.omitted]):
        return project
    optional_names = [item.name for item in find_unsupported(model) if item.fallback]
    if unknown_names := [name for name in names if name not in optional_names]:
        choices = f"one of {', '.join(optional_names)}" if optional_names else "nothing here"
        raise EspalierError(f"without may name {choices}, got {unknown_names[0]!r}")
    return replace(project, model=replace(model, omitted=(*model.omitted, *names)))
