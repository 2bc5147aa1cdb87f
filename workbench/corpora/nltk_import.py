"""Writes one of NLTK's corpora as files that every command reads."""

from pathlib import Path

from engine.core.errors import InputError
from engine.core.files import write_lines
from engine.core.progress import Progress, ignore_progress
from engine.corpus import Corpus
from engine.corpus.nltk_corpora import read_nltk_corpus
from workbench.reporting.tree_text import format_escaped_tree


def import_corpus(
    name: str, file: str | None, output_directory: Path, *, progress: Progress = ignore_progress
) -> list[Path]:
    """Write the NLTK corpus `name` to `output_directory`, and return the paths written.

    An aligned corpus gives source, target and alignment files; a parsed corpus gives a tree file.
    """
    progress(f"Reading {name}", 0, 0)
    corpus = read_nltk_corpus(name, file)
    if isinstance(corpus, Corpus):
        files = {
            "source": [" ".join(pair.source) for pair in corpus],
            "target": [" ".join(pair.target) for pair in corpus],
            "links": [str(pair.alignment) for pair in corpus],
        }
    else:
        files = {"trees": [format_escaped_tree(tree) or "(())" for tree in corpus]}
    paths = [output_directory / f"{name}.{suffix}" for suffix in files]
    if existing_paths := [path for path in paths if path.exists()]:
        raise InputError(
            existing_paths[0], None, "the path already exists; choose another directory"
        )
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            output_directory, None, f"cannot write the corpus: {error.strerror}"
        ) from error
    for path, lines in zip(paths, files.values(), strict=True):
        write_lines(path, lines)
    return paths
