"""Messages from a worker process. Large arrays follow in chunks, so no read blocks for long."""

import pickle
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any

_CHUNK_BYTES = 1 << 20


def send_message(connection: Connection, message: object) -> None:
    """Write `message` to `connection`, for `receive_messages` at the other end."""

    def keep_in_band(buffer: pickle.PickleBuffer) -> bool:
        if is_large := buffer.raw().nbytes >= _CHUNK_BYTES:
            large_buffers.append(buffer.raw())
        return not is_large

    large_buffers: list[memoryview] = []
    pickled = pickle.dumps(message, protocol=5, buffer_callback=keep_in_band)
    connection.send((pickled, [buffer.nbytes for buffer in large_buffers]))
    for buffer in large_buffers:
        for offset in range(0, buffer.nbytes, _CHUNK_BYTES):
            connection.send_bytes(buffer[offset : offset + _CHUNK_BYTES])


def receive_messages(connection: Connection) -> Iterator[Any]:
    """Read `connection` once for each step, and yield a message, or None if it is incomplete."""
    import numpy as np

    while True:
        pickled, sizes = connection.recv()
        buffers = [np.empty(size, np.uint8).data for size in sizes]
        for buffer in buffers:
            for offset in range(0, buffer.nbytes, _CHUNK_BYTES):
                yield None
                connection.recv_bytes_into(buffer, offset)
        yield pickle.loads(pickled, buffers=buffers)
