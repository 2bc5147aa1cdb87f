"""The compiled format: a grammar's arrays in their memory layout, so that a file can be mapped.

    magic | version, header size, header checksum | JSON header | arrays, each aligned to 64 bytes

The vocabulary and the trie are checked on opening. The rules are checked when first used, in
blocks of source sides, so the cost of opening does not grow with them.
"""

import json
import mmap
import struct
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from zlib_ng.zlib_ng import crc32

from engine.core.errors import InputError
from engine.core.files import FilePath, is_plain_file
from engine.core.format_version import get_version_error
from engine.core.operating_system import map_file
from engine.core.ragged import Ragged
from engine.core.record_keys import RecordKeys
from engine.core.spill import release_mapped_pages
from engine.grammar.conventions import Conventions, parse_conventions, serialize_conventions
from engine.grammar.dialects.dialect import BinaryFormat, Dialect
from engine.grammar.grammar import Grammar, RuleColumns, Shape
from engine.grammar.provenance import Provenance
from engine.grammar.trie import Trie

MAGIC = b"\x89ESPALIER\r\n\x1a"
VERSION = 1

_PRELUDE = struct.Struct(f"<{len(MAGIC)}sIII")
_ALIGNMENT = 64
_SIDES_PER_BLOCK = 512
_BLOCKS_PER_RELEASE = 1024
_BYTES_PER_WRITE = 1 << 27
_TRIE_ARRAYS = ("trie.starts", "trie.tokens", "trie.targets")
_INDEX_ARRAYS = ("names", "rule_starts", "checksums", *_TRIE_ARRAYS)
_COLUMN_KEYS = RecordKeys(
    RuleColumns, "targets", "feature_ids", "feature_values", "counts", "links", "examples"
)
_PROVENANCE_KEYS = RecordKeys(
    Provenance, "origin", "tree_binarization", "start", "sign_unknown", "splits", "conventions"
)
_SHAPE_KEYS = RecordKeys(
    Shape,
    "source_trees",
    "target_trees",
    "variables",
    "target_labels",
    "source_gaps",
    "target_gaps",
    "virtual_symbols",
    "virtual_trees",
)
_CORRUPT_MESSAGE = "this compiled grammar is damaged or truncated; compile or copy it again"

type Arrays = dict[str, NDArray[Any]]


def write_compiled(grammar: Grammar, stream: BinaryIO) -> None:
    blocks = range(-(-len(grammar.sources) // _SIDES_PER_BLOCK))
    arrays: Arrays = {
        "names": np.frombuffer("\n".join([*grammar.name_texts, ""]).encode(), np.uint8),
        "rule_starts": grammar.rule_starts,
        "checksums": np.array(
            [_compute_block_checksum(grammar, block) for block in blocks], np.uint32
        ),
        **dict(zip(_TRIE_ARRAYS, grammar.trie.arrays, strict=True)),
    }
    columns = {"sources": grammar.sources, **_COLUMN_KEYS.to_dict(grammar.columns)}
    for name, column in columns.items():
        arrays[f"{name}.starts"], arrays[f"{name}.values"] = column.starts, column.values
    header = json.dumps(
        {
            "provenance": _serialize_provenance(grammar.provenance),
            "shape": _SHAPE_KEYS.to_dict(grammar.shape),
            "features": list(grammar.feature_names),
            "index_checksum": _compute_checksum(arrays[name] for name in _INDEX_ARRAYS),
            "arrays": [(name, array.dtype.str, len(array)) for name, array in arrays.items()],
        }
    ).encode()
    position = stream.write(_PRELUDE.pack(MAGIC, VERSION, len(header), crc32(header)) + header)
    for array in arrays.values():
        position += stream.write(bytes(-position % _ALIGNMENT))
        for offset in range(0, array.nbytes, _BYTES_PER_WRITE):
            position += stream.write(array.view(np.uint8)[offset : offset + _BYTES_PER_WRITE].data)
            release_mapped_pages(array)


def read_compiled(path: FilePath, stream: BinaryIO) -> Grammar:
    """Memory-map the grammar at `path` or, if it is compressed or a pipe, read `stream`."""
    header, arrays = _parse_file(_map_if_plain_file(path) or stream.read(), path)
    if _compute_checksum(arrays[name] for name in _INDEX_ARRAYS) != header["index_checksum"]:
        raise InputError(path, None, _CORRUPT_MESSAGE)
    sources, *columns = (
        Ragged(arrays[f"{name}.starts"], arrays[f"{name}.values"])
        for name in ("sources", *_COLUMN_KEYS.keys)
    )
    grammar = Grammar(
        arrays["names"].tobytes().decode().split("\n")[:-1],
        header["features"],
        sources,
        arrays["rule_starts"],
        Trie(*(arrays[name] for name in _TRIE_ARRAYS)),
        RuleColumns(*columns),
        _parse_provenance(header["provenance"]),
        stored_shape=_SHAPE_KEYS.from_dict(header["shape"]) if "shape" in header else None,
    )
    unverified_checksums = dict(enumerate(arrays["checksums"].tolist()))

    def verify_sources(first_source_id: int, end_source_id: int) -> None:
        for block in range(
            first_source_id // _SIDES_PER_BLOCK, -(-end_source_id // _SIDES_PER_BLOCK)
        ):
            if (expected := unverified_checksums.get(block)) is not None:
                if _compute_block_checksum(grammar, block) != expected:
                    raise InputError(path, None, _CORRUPT_MESSAGE)
                unverified_checksums.pop(block, None)

    return replace(grammar, verify=verify_sources)


def _serialize_provenance(provenance: Provenance) -> dict[str, Any]:
    """Default conventions are omitted, so that earlier releases can read the file."""
    entries = _PROVENANCE_KEYS.to_dict(provenance)
    if (conventions := entries.pop("conventions")) != Conventions():
        entries["conventions"] = serialize_conventions(conventions)
    return entries


def _parse_provenance(entries: dict[str, Any]) -> Provenance:
    if "conventions" in entries:
        entries = entries | {"conventions": parse_conventions(entries["conventions"])}
    provenance = _PROVENANCE_KEYS.from_dict(entries)
    return provenance._replace(
        start=tuple(provenance.start), splits=tuple(map(tuple, provenance.splits))
    )


def _map_if_plain_file(path: FilePath) -> mmap.mmap | None:
    if not is_plain_file(path, MAGIC):
        return None
    with Path(path).open("rb") as file:
        return map_file(file)


def _parse_file(data: mmap.mmap | bytes, path: FilePath) -> tuple[dict[str, Any], Arrays]:
    if data[: len(MAGIC)] != MAGIC:
        raise InputError(path, None, "the file is not a compiled grammar")
    if len(data) < _PRELUDE.size:
        raise InputError(path, None, _CORRUPT_MESSAGE)
    _, version, header_size, checksum = _PRELUDE.unpack_from(data)
    if cause := get_version_error(version, VERSION, "compiled format", reads_older=False):
        raise InputError(path, None, cause)
    position = _PRELUDE.size + header_size
    if crc32(header_bytes := data[_PRELUDE.size : position]) != checksum:
        raise InputError(path, None, _CORRUPT_MESSAGE)
    header = json.loads(header_bytes)
    arrays = {}
    for name, dtype, length in header["arrays"]:
        start = position + -position % _ALIGNMENT
        position = start + length * np.dtype(dtype).itemsize
        if position > len(data):
            raise InputError(path, None, _CORRUPT_MESSAGE)
        arrays[name] = np.frombuffer(data, dtype, length, start)
    return header, arrays


def _compute_block_checksum(grammar: Grammar, block: int) -> int:
    if block % _BLOCKS_PER_RELEASE == _BLOCKS_PER_RELEASE - 1:
        grammar.release()
    first_source_id = block * _SIDES_PER_BLOCK
    end_source_id = min(first_source_id + _SIDES_PER_BLOCK, len(grammar.sources))
    first_row, end_row = grammar.rule_starts[first_source_id], grammar.rule_starts[end_source_id]
    parts: list[NDArray[Any]] = []
    for column, start, stop in [
        (grammar.sources, first_source_id, end_source_id),
        *((column, first_row, end_row) for column in grammar.columns),
    ]:
        starts = column.starts[start : stop + 1]
        parts += [starts, column.values[starts[0] : starts[-1]]]
    return _compute_checksum(parts)


def _compute_checksum(arrays: Iterable[NDArray[Any]]) -> int:
    checksum = 0
    for array in arrays:
        checksum = crc32(array.data, checksum)
    return checksum


DIALECT = Dialect(
    name="compiled",
    title="Compiled grammar",
    binary_format=BinaryFormat(MAGIC, read_compiled, write_compiled),
    stores_provenance=True,
)
