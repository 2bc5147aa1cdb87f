"""The project file: readable, versioned TOML with relative paths."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

import tomlkit
from tomlkit.exceptions import ParseError, TOMLKitError

from engine.core.atomic import lock_file
from engine.core.errors import EspalierError, InputError
from engine.core.files import (
    FilePath,
    format_relative_path,
    normalize_text,
    read_text,
    split_words,
    write_text,
)
from engine.core.format_version import get_version_error
from engine.corpus import Tree, parse_tree
from engine.corpus.detection import CORPUS_FORMATS, INPUT_FORMATS
from engine.corpus.lattice_values import LATTICE_VALUES
from engine.extract import Settings
from engine.grammar import Edits, Rule, parse_rule
from engine.grammar.dialects import READABLE_DIALECTS
from engine.grammar.edits import format_rule_line
from engine.grammar.grammar import LEARNED_BINARIZATION, TREE_BINARIZATIONS
from engine.parse.settings import get_forest_threshold_error, get_threshold_error
from engine.search.decoders import DECODERS, MAX_BEAM
from engine.text import CASINGS, TOKENIZERS, TextProcessing
from engine.transform.schemes import FOR_DECODING, FOR_GRAMMARS
from workbench.project.contents import (
    About,
    CorpusFiles,
    Debugger,
    Decoding,
    ModelFiles,
    Project,
    Training,
)
from workbench.project.extraction_table import parse_settings, serialize_settings
from workbench.project.plugins import check_trusted, load_plugins, trust_plugins
from workbench.project.system_files import fill_from_system, omit_features
from workbench.project.toml_update import rewrite_document, update_document
from workbench.replay.breakpoints import Breakpoint
from workbench.reporting.tree_text import format_tree
from workbench.systems import find_configuration

FILE_NAME = "project.toml"
VERSION = 1


class _Table(NamedTuple):
    """A table of the project file, and the record that it stores."""

    project_field: str
    record_type: type
    field_names: Mapping[str, str]
    """Maps each key, in the order of writing, to the name of its field in `record_type`."""


# The keys are the file format. To rename a field, change only the value that names it.
_TABLES = {
    "about": _Table("about", About, {"title": "title", "notes": "notes"}),
    "corpus": _Table(
        "corpus",
        CorpusFiles,
        {
            "source": "source",
            "target": "target",
            "links": "links",
            "reverse_links": "reverse_links",
            "sentences": "sentences",
            "source_format": "source_format",
            "target_format": "target_format",
            "source_column": "source_column",
            "target_column": "target_column",
        },
    ),
    "model": _Table(
        "model",
        ModelFiles,
        {
            "system": "system",
            "without": "omitted",
            "grammar": "grammar",
            "extra_grammars": "extra_grammars",
            "lm": "lm",
            "extra_lms": "extra_lms",
            "reordering": "reordering",
            "weights": "weights",
            "dialect": "dialect",
            "binarize_trees": "binarize_trees",
            "invert": "invert",
            "start": "start",
            "inverse_lm": "inverse_lm",
            "transform": "transform",
            "parser": "parser",
            "edits": "edits",
            "inverse_weights": "inverse_weights",
            "inverse_extra_lms": "inverse_extra_lms",
            "inverse_reordering": "inverse_reordering",
            "plugins": "plugins",
            "unknown_labels": "unknown_labels",
            "source_text": "source_text",
            "target_text": "target_text",
        },
    ),
    "decode": _Table(
        "decode",
        Decoding,
        {
            "input": "input",
            "references": "references",
            "decoder": "decoder",
            "beam": "beam",
            "threshold": "threshold",
            "forest_threshold": "forest_threshold",
            "glue": "glue",
            "copy": "copy",
            "span_limit": "span_limit",
            "binarize": "binarize",
            "distortion_limit": "distortion_limit",
            "input_format": "input_format",
            "lattice_values": "lattice_values",
            "reference_format": "reference_format",
        },
    ),
    "training": _Table(
        "training",
        Training,
        {
            "order": "order",
            "reordering": "reordering",
            "dev_source": "dev_source",
            "dev_target": "dev_references",
            "lm_texts": "lm_texts",
            "lms": "lms",
            "holdout": "holdout",
            "max_sentence_length": "max_sentence_length",
            "max_length_ratio": "max_length_ratio",
            "extraction": "settings",
        },
    ),
    "debugger": _Table(
        "debugger",
        Debugger,
        {
            "sentence": "sentence",
            "typed": "typed_input",
            "wanted": "forced_target",
            "whole_search": "whole_search",
            "window": "window",
            "event": "event",
            "breakpoints": "breakpoints",
            "trees": "trees",
        },
    ),
}
_TEXT_TABLE = _Table(
    "model",
    TextProcessing,
    {
        "language": "language",
        "tokenizer": "tokenizer",
        "casing": "casing",
        "truecase_model": "truecase_model",
        "word_list": "word_list",
    },
)
"""The subtables `source_text` and `target_text`."""
_ELEMENT_PARSERS: dict[type, Callable[[str], object]] = {
    Breakpoint: Breakpoint.parse,
    Tree: lambda text: parse_tree(text, split_words(re.sub("[()]", " ", text))),
}
_THRESHOLD_VALIDATORS = {
    "threshold": get_threshold_error,
    "forest_threshold": get_forest_threshold_error,
}
_TYPE_NAMES = {
    str: "a quoted string",
    float: "a number",
    bool: "true or false",
    int: f"an integer between 0 and {MAX_BEAM:,}",
}
_CHOICES: dict[str, Collection[str]] = {
    "dialect": READABLE_DIALECTS,
    "binarize_trees": (*TREE_BINARIZATIONS, LEARNED_BINARIZATION),
    "decoder": DECODERS,
    "transform": FOR_GRAMMARS,
    "binarize": FOR_DECODING,
    **{f"{role}_format": CORPUS_FORMATS for role in ("source", "target", "reference")},
    "input_format": INPUT_FORMATS,
    "lattice_values": LATTICE_VALUES,
    "tokenizer": TOKENIZERS,
    "casing": CASINGS,
}


def get_project_file(path: FilePath) -> Path:
    """Return the project file for `path`, which is that file or its directory."""
    return Path(path, FILE_NAME) if Path(path).is_dir() else Path(path)


def find_system_file(path: FilePath) -> Path | None:
    """Return the configuration that `path` stands for, or None if it is a project of our own."""
    return None if Path(path, FILE_NAME).is_file() else find_configuration(path)


def read_project(path: FilePath, without: Iterable[str] = ()) -> Project:
    """Read the project, or another toolkit's configuration, at `path`.

    `without` names unsupported parts of a system to go without. Raise `InputError`, with the line,
    if the file is invalid.
    """
    if system_file := find_system_file(path):
        project = Project(model=ModelFiles(system=system_file))
    else:
        project = _read_project_file(get_project_file(path))
    if (model := project.model).system and not model.grammar and model.system.exists():
        project = fill_from_system(project)
    return omit_features(project, [without] if isinstance(without, str) else without)


def _read_project_file(file: Path) -> Project:
    if file.suffix.lower() == ".zip":
        raise InputError(file, None, "a packed project must be extracted before it is opened")
    text = read_text(file)
    try:
        document = tomlkit.parse(text).unwrap()
        _prepare_plugins(document, file)
        return _parse_project(document, file.resolve().parent)
    except TOMLKitError as error:
        line = error.line if isinstance(error, ParseError) else None
        raise InputError(file, line, f"not a project file: {error}") from None
    except _EntryError as error:
        key, cause = error.args
        match_key = re.compile(rf"\s*(\[[\w.]*?)?{re.escape(key)}\s*[]=]").match
        line_numbers = (
            number for number, line in enumerate(text.split("\n"), 1) if match_key(line)
        )
        raise InputError(file, next(line_numbers, None), cause) from None


def _prepare_plugins(document: dict[str, Any], file: Path) -> None:
    """Check that the plugins of `document` are trusted, and run them if it needs their decoder."""
    match document:
        case {"model": {"plugins": value}}:
            paths: Any = _parse_value("plugins", value, tuple[Path, ...], file.resolve().parent)
            check_trusted(paths, file)
            match document:
                case {"decode": {"decoder": str(name)}} if name not in DECODERS:
                    load_plugins(paths)


def write_project(project: Project, path: FilePath, template: str | None = None) -> None:
    """Write `project`, with the comments and the layout of the TOML text `template`.

    The default template is the file that is replaced.
    """
    if (file := get_project_file(path)).is_file():
        check_not_system(file)
    directory = file.resolve().parent
    trust_plugins(project.model.plugins)  # They were trusted when read, or the user added them.
    values, old_values = _serialize(project, directory), {}

    def read_values(text: str) -> dict[str, Any]:
        return _serialize(_parse_project(tomlkit.parse(text).unwrap(), directory), directory)

    with suppress(InputError, TOMLKitError, _EntryError):
        template = read_text(file) if template is None else template
        old_values = read_values(template)
    # tomlkit mishandles some changes to dotted keys and inline tables, so its result is checked.
    with suppress(TOMLKitError, LookupError, _EntryError):
        text = update_document(template or "", old_values, values)
        if old_values and read_values(text) == values:
            write_text(file, text)
            return
    write_text(file, rewrite_document(template or "", values))


def check_not_system(path: FilePath) -> None:
    if system_file := find_system_file(path):
        cause = "another toolkit's system is never changed; make a project of it first"
        raise InputError(system_file, None, f"{cause}, with espalier edit --save-as")


def update_project(path: FilePath, change: Callable[[Project], Project]) -> Project:
    """Apply `change` to the stored project under a lock, so that no concurrent update is lost."""
    check_not_system(path)
    with lock_file(get_project_file(path)):
        if (changed := change(stored := read_project(path))) != stored:
            write_project(changed, path)
    return changed


def serialize_decoding(settings: Decoding, directory: Path) -> dict[str, Any]:
    """Return the `decode` table that a project file in `directory` has for `settings`."""
    return _serialize(Project(decode=settings), directory).get("decode", {})


def parse_decoding(entries: object, directory: Path) -> Decoding:
    """Return the settings that `serialize_decoding` stored as `entries`."""
    try:
        return _parse_table("decode", entries, directory)
    except _EntryError as error:
        raise EspalierError(error.args[1]) from None


def _serialize(project: Project, directory: Path) -> dict[str, Any]:
    """Return the document for `project`, without defaults, with paths relative to `directory`."""
    document: dict[str, Any] = {"format": VERSION}
    for table_name, table in _TABLES.items():
        if entries := _serialize_record(getattr(project, table.project_field), table, directory):
            document[table_name] = entries
    return document


def _serialize_record(record: object, table: _Table, directory: Path) -> dict[str, object]:
    defaults = _get_defaults(table)
    return {
        key: _serialize_value(value, directory)
        for key, field_name in table.field_names.items()
        if record is not None and (value := getattr(record, field_name)) != defaults[field_name]
    }


def _get_defaults(table: _Table) -> dict[str, object]:
    """Return each field's default by field name, or `MISSING` for a required field."""
    return {field.name: field.default for field in fields(table.record_type)}


def _serialize_value(value: object, directory: Path) -> object:
    match value:
        case Path():
            return format_relative_path(value, directory)
        case Edits(weights, added, disabled):
            lines = {"added": tuple(map(format_rule_line, added)), "disabled": disabled}
            entries = {
                key: _serialize_value(rules, directory) for key, rules in lines.items() if rules
            }
            return entries | ({"weights": dict(weights)} if weights else {})
        case TextProcessing():
            return _serialize_record(value, _TEXT_TABLE, directory)
        case Settings():
            return serialize_settings(value)
        case Tree():
            return format_tree(value)
        case Breakpoint() | Rule():
            return str(value)
        case tuple():
            return [_serialize_value(item, directory) for item in value]
    return value


class _EntryError(Exception):
    """An invalid entry. The arguments are its key and the cause."""


def _parse_project(document: dict[str, Any], directory: Path) -> Project:
    version = document.pop("format", None)
    if type(version) is not int or version < 1:
        raise _EntryError("format", f"not a project file: expected format = {VERSION} at the top")
    if cause := get_version_error(version, VERSION):
        raise _EntryError("format", cause)
    records = {name: _parse_table(name, entries, directory) for name, entries in document.items()}
    return Project(**{_TABLES[name].project_field: record for name, record in records.items()})


def _parse_table(name: str, entries: object, directory: Path) -> Any:
    """Return the record that the `entries` of the table `name` store."""
    if name not in _TABLES or not isinstance(entries, dict):
        raise _EntryError(name, f"expected one of the tables {', '.join(_TABLES)}, found {name}")
    return _parse_record(name, entries, _TABLES[name], directory)


def _parse_record(name: str, entries: dict[str, Any], table: _Table, directory: Path) -> Any:
    annotations, defaults = get_type_hints(table.record_type), _get_defaults(table)
    values: dict[str, Any] = {}
    for key, value in entries.items():
        if not (field_name := table.field_names.get(key)):
            raise _EntryError(key, f"expected one of {', '.join(table.field_names)}, found {key}")
        values[field_name] = _parse_value(key, value, annotations[field_name], directory)
    if missing_keys := [
        key
        for key, field_name in table.field_names.items()
        if defaults[field_name] is MISSING and key not in entries
    ]:
        raise _EntryError(name, f"[{name}] lacks {' and '.join(missing_keys)}")
    try:
        return table.record_type(**values)
    except EspalierError as error:
        raise _EntryError(name, str(error)) from None


def _parse_value(key: str, value: Any, annotation: Any, directory: Path) -> object:
    """Validate the `value` of `key`, and convert it for a field that has the type `annotation`."""
    value_type = (get_args(annotation) or [annotation])[0]  # T of `T | None` or `tuple[T, ...]`.
    if value_type is Edits:
        return _parse_edits(value)
    if value_type is TextProcessing:
        if not isinstance(value, dict):
            raise _EntryError(key, f"{key} must be a table of {', '.join(_TEXT_TABLE.field_names)}")
        return _parse_record(key, value, _TEXT_TABLE, directory)
    if value_type is Settings:
        try:
            return parse_settings(value)
        except EspalierError as error:
            raise _EntryError(key, str(error)) from None
    if get_origin(annotation) is tuple and value_type in (Path, str):
        texts = value if isinstance(value, list) else [value]
        return tuple(_parse_value(key, text, value_type, directory) for text in texts)
    if value_type in _ELEMENT_PARSERS:
        return _parse_list(key, value, _ELEMENT_PARSERS[value_type])
    if key in _THRESHOLD_VALIDATORS:
        if cause := _THRESHOLD_VALIDATORS[key](value):
            raise _EntryError(key, cause)
        return float(value)
    if value_type is float and type(value) is int:
        return float(value)
    toml_type = str if value_type is Path else value_type
    if type(value) is not toml_type or (isinstance(value, int) and not 0 <= value <= MAX_BEAM):
        raise _EntryError(key, f"{key} must be {_TYPE_NAMES[toml_type]}, got {value!r}")
    if key in _CHOICES and value not in _CHOICES[key]:
        raise _EntryError(key, f"{key} must be one of {', '.join(_CHOICES[key])}, got {value!r}")
    return Path(os.path.normpath(directory / value)) if value_type is Path else value


def _parse_edits(entries: object) -> Edits:
    if not isinstance(entries, dict) or entries.keys() - {"added", "disabled", "weights"}:
        raise _EntryError("edits", "edits must be a table of added, disabled and weights")
    weights = entries.get("weights", {})
    if not isinstance(weights, dict) or {*map(type, weights.values())} - {int, float}:
        raise _EntryError("weights", "the edited weights must be a table of numbers")
    added, disabled = (
        _parse_list(key, entries.get(key, []), parse_rule) for key in ("added", "disabled")
    )
    try:
        edits = Edits({normalize_text(name): float(weight) for name, weight in weights.items()})
        return edits.adding(*added).disabling(*disabled)
    except EspalierError as error:
        raise _EntryError("edits", str(error)) from None


def _parse_list(key: str, texts: object, parse_element: Callable[[str], Any]) -> tuple[Any, ...]:
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise _EntryError(key, f"{key} must be a list of quoted strings")
    elements = []
    for text in texts:
        try:
            elements.append(parse_element(normalize_text(text)))
        except EspalierError as error:
            raise _EntryError(key, f"in {text[:60]!r}: {error}") from None
    return tuple(elements)
