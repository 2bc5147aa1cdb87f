"""Reads inputs from a pipe as they arrive, so that another program can wait for each answer."""

import os
import re
import stat
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from engine.core.errors import InputError
from engine.core.files import FilePath, decode_entry_lines, open_input
from engine.core.operating_system import has_pending_input, is_device
from engine.corpus.detection import LATTICES, TEXT, FormatHint, check_still_text
from engine.corpus.egret import is_egret_prefix
from engine.corpus.plf import is_lattice
from engine.corpus.readers import Records

_MAX_BATCH_BYTES = 1 << 24
_BULK_BYTES, _BULK_TIMEOUT_SECONDS = 1 << 12, 0.05
"""After a read of this size more is likely to follow, and larger batches use the cores better."""
_CONTEXT_RECORD_COUNT = 50
"""Earlier records that are read again, since they show what a blank line means."""
_is_header = re.compile(r"#\s*(\S+\s*=|newdoc|newpar)|<[A-Z]+\b[^<>]*>(.*</[A-Z]+>)?\s*$").match
"""Matches CoNLL-U's comments and a treebank's SGML."""


def is_pipe(path: FilePath) -> bool:
    """Return whether `path` may deliver its lines over time, as a pipe or a terminal does."""
    if str(path) == "-":
        return not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    return is_device(path) and not Path(path).is_file()


def stream_records(path: FilePath, hint: FormatHint) -> Iterator[Records]:
    """Yield batches of the complete records that have arrived. Each blank line is a record."""
    lines: list[str] = []
    first_line, last_yielded_line, is_declared = 1, 0, hint.declared_format is not None
    answered_lines: set[int] = set()
    for data, is_last in _read_available_lines(path):
        lines += decode_entry_lines(data, path, first_line + len(lines))
        if not (is_last or hint.declared_format) and (
            all(map(_is_header, lines)) or is_egret_prefix(lines)
        ):
            continue  # The format shows only after these.
        is_detected_text = hint.declared_format in (TEXT, LATTICES) and not is_declared
        if is_detected_text and any(map(is_lattice, lines)):
            hint = hint._replace(declared_format=LATTICES)
        file = Records.from_lines(path, lines, hint, first_line)
        if is_detected_text:
            check_still_text(path, file.records, hint)
        file.check_blank_lines()
        if file.records:
            hint = hint._replace(declared_format=file.file_format)
        records = [*file.records, *file.trailing_blanks]
        if not (is_last or file.is_last_complete):
            del records[len(file) - 1 :]
        current_lines = {record.line for record in records}
        if revoked := [line for line in answered_lines - current_lines if line >= first_line]:
            cause = (
                "this blank line was treated as a failed parse, but later trees show that it is "
                "a separator"
            )
            raise InputError(path, min(revoked), f"{cause}; give the input as a file")
        answered_lines = current_lines
        if new_records := [record for record in records if record.line > last_yielded_line]:
            last_yielded_line = new_records[-1].line
            yield replace(file, records=new_records, trailing_blanks=())
        if len(records) > _CONTEXT_RECORD_COUNT:
            kept_line = records[-_CONTEXT_RECORD_COUNT].line
            lines, first_line = lines[kept_line - first_line :], kept_line


def _read_available_lines(path: FilePath) -> Iterator[tuple[bytes, bool]]:
    """Yield whole lines as soon as the writer pauses, each time with whether it has finished."""
    with open_input(path) as stream:
        buffer = bytearray()
        while chunk := stream.read1(_MAX_BATCH_BYTES):
            buffer += chunk
            timeout = _BULK_TIMEOUT_SECONDS if len(chunk) >= _BULK_BYTES else 0
            if len(buffer) < _MAX_BATCH_BYTES and has_pending_input(stream.fileno(), timeout):
                continue
            if end := buffer.rfind(b"\n") + 1:
                yield bytes(buffer[:end]), False
                del buffer[:end]
        yield bytes(buffer), True
