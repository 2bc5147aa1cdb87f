"""The aligned and the parsed corpora among NLTK's data, where the user has installed them."""

from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from typing import Any

from engine.core.errors import EspalierError
from engine.corpus.conllu import parse_conllu
from engine.corpus.detection import TREES
from engine.corpus.layout import Record
from engine.corpus.pairs import Corpus, SentencePair
from engine.corpus.readers import Records
from engine.corpus.tree import Tree

INSTALL_COMMAND = "python -m nltk.downloader comtrans treebank"


def from_aligned_sents(sentences: Iterable[Any]) -> Corpus:
    """Convert `sentences` of type `nltk.translate.AlignedSent`, whose `words` are the source.

    Links to None are dropped.
    """
    pairs = []
    for sentence in sentences:
        links = tuple((i, j) for i, j, *_ in sentence.alignment if None not in (i, j))
        pairs.append(SentencePair(None, tuple(sentence.mots), links, tuple(sentence.words)))
    return Corpus(pairs)


def from_parsed_sents(parses: Iterable[Any]) -> list[Tree | None]:
    """Convert `parses`, which are NLTK trees or dependency graphs.

    Traces and function tags are removed from trees.
    """
    return [
        parse_conllu(parse.to_conll(10).strip())
        if hasattr(parse, "to_conll")
        else Records("a tree", [Record(0, str(Tree.from_nltk(parse)))], TREES).get_tree(0)
        for parse in parses
    ]


def list_installed_corpora() -> dict[str, list[str]]:
    """Map each installed corpus to its file IDs (language pairs) if it is aligned, or else to
    [].
    """
    corpora = {}
    for name, loader in list(vars(import_module("nltk.corpus")).items()):
        # A loader turns into its reader when it is first used.
        reader_class = (
            vars(loader).get("_LazyCorpusLoader__reader_cls") if _is_lazy(loader) else type(loader)
        )
        if hasattr(reader_class, "aligned_sents") or hasattr(reader_class, "parsed_sents"):
            with suppress(LookupError, OSError):
                files = loader.fileids()
                corpora[name] = files if hasattr(reader_class, "aligned_sents") else []
    return corpora


def read_nltk_corpus(name: str, file: str | None = None) -> Corpus | list[Tree | None]:
    if name not in (installed := list_installed_corpora()):
        available = (
            f"the installed corpora are {', '.join(installed)}"
            if installed
            else "none is installed"
        )
        raise EspalierError(
            f"no aligned or parsed corpus {name!r} is "
            f"installed; {available} (try {INSTALL_COMMAND})"
        )
    reader, files = getattr(import_module("nltk.corpus"), name), installed[name]
    if (file is None and files[1:]) or (file and file not in reader.fileids()):
        raise EspalierError(
            f"file must be one of the files of {name} ({', '.join(reader.fileids()[:20])}), got "
            f"{file!r}"
        )
    try:
        return (
            from_aligned_sents(reader.aligned_sents(file))
            if files
            else from_parsed_sents(reader.parsed_sents(file))
        )
    except (ValueError, IndexError) as error:
        raise EspalierError(f"nltk cannot read {name}: {error}") from error


def _is_lazy(loader: object) -> bool:
    return type(loader).__name__ == "LazyCorpusLoader"
