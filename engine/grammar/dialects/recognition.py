"""Detects the dialect of a file from its start, with the detectors of the registered dialects."""

from io import BufferedReader

from engine.grammar.dialects import native
from engine.grammar.dialects.dialect import BinaryFormat, Dialect
from engine.grammar.dialects.registry import DIALECT_REGISTRY
from engine.grammar.dialects.sample import Sample


def detect_text_dialect(block: bytes) -> Dialect:
    """Return the dialect of the text file that starts with `block`.

    A file that no detector matches is native, so that the native reader reports its errors.
    """
    sample = Sample(block)
    candidates = [
        (detector, dialect)
        for dialect in DIALECT_REGISTRY.values()
        for detector in dialect.detectors
    ]
    candidates.sort(key=lambda candidate: -candidate[0].priority)
    matching = (dialect for detector, dialect in candidates if detector.matches(sample))
    return next(matching, native.DIALECT)


def detect_binary_format(stream: BufferedReader) -> BinaryFormat | None:
    """Return the format whose magic bytes start `stream`, if any, without consuming them."""
    for dialect in DIALECT_REGISTRY.values():
        binary_format = dialect.binary_format
        if binary_format and stream.peek(len(binary_format.magic)).startswith(binary_format.magic):
            return binary_format
    return None
