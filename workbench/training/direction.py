"""Keeps the languages that a user names consistent with the columns of a table."""

from dataclasses import replace
from pathlib import Path

from engine.core.progress import Progress
from engine.corpus import Corpus
from engine.corpus.column_names import find_language
from engine.corpus.columns import Columns
from engine.corpus.tables import preview_table
from engine.text import TextOptions
from workbench.project import CorpusFiles


def read_in_direction(
    files: CorpusFiles,
    source_text: TextOptions | None,
    target_text: TextOptions | None,
    progress: Progress,
) -> tuple[Corpus, CorpusFiles]:
    """Return the corpus of `files`, and `files` with the columns that were read.

    If no columns are chosen, the languages of `source_text` and `target_text` choose them.
    """
    languages = Columns(*(text.language if text else None for text in (source_text, target_text)))
    is_undecided = files.source == files.target and not (files.source_column or files.target_column)
    can_preview = is_undecided and any(languages) and Path(files.source).is_file()
    if can_preview and (table := preview_table(files.source)):
        files = _with_columns(files, table.filter_selectors(languages))
    corpus = files.read(progress)
    return corpus, _with_columns(files, corpus.columns)


def with_column_language(options: TextOptions | None, column: str | None) -> TextOptions | None:
    """Return `options` with the language that the header `column` names, unless they have one."""
    language = (options and options.language) or find_language(column or "")
    return replace(options or TextOptions(), language=language) if language else options


def _with_columns(files: CorpusFiles, columns: Columns) -> CorpusFiles:
    return replace(files, source_column=columns.source, target_column=columns.target)
