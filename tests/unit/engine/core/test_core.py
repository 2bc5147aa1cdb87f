import gzip
import lzma
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.core.files import open_output, read_lines, split_tokens
from engine.core.heap import Heap
from engine.core.lists import IntList
from engine.core.table import Table
from workbench.workers import transport


@given(st.lists(st.integers(-5, 5), max_size=600))
def test_heap_sorts_best_first_and_breaks_ties_by_value(scores):
    heap = Heap()
    for value, score in enumerate(scores):
        heap.push(score, value)
    assert [heap.pop() for _ in scores] == sorted(range(len(scores)), key=lambda v: -scores[v])


@given(st.lists(st.tuples(st.integers(-(2**63), 2**63 - 1), st.integers(0, 2**31 - 1))))
def test_table_agrees_with_a_dict(entries):
    table = Table(1)
    for key, value in entries:
        table.put(key, value, 0)
    expected = dict(entries)
    assert table.size == len(expected)
    assert all(table.get(key) == expected.get(key, -1) for key in [*expected, 0, 1, -1])


def test_list_keeps_its_values_as_it_grows():
    values = IntList()
    assert [values.append(n) for n in range(10_000)] == values.array().tolist()


@pytest.mark.parametrize(
    "saved",
    [
        "ä b\n中\n".encode(),
        "\ufeffä b\r\n中\r\n".encode(),
        "ä b\r中".encode(),
        gzip.compress("ä b\n中".encode(), mtime=0),
        lzma.compress("\ufeffä b\n中\n".encode()),
    ],
)
def test_lines_read_the_same_however_saved(write, saved):
    assert read_lines(write("file", saved)) == ["ä b", "中"]


def test_only_ascii_space_and_newlines_split(write):
    line = "1\u00a01/2 \u3000\ta\u2028b\x85c"
    assert [split_tokens(read_line) for read_line in read_lines(write("f", line))] == [
        ["1\u00a01/2", "\u3000", "a\u2028b\x85c"]
    ]


def test_bad_bytes_are_reported_with_their_line_deep_in_a_file(write):
    with pytest.raises(InputError, match=r"big:400001: the file is not UTF-8") as raised:
        read_lines(write("big", b"a line\n" * 400_000 + "ä\n".encode("latin-1")))
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress])
def test_damaged_compression_is_reported(write, compress):
    data = compress(str(list(range(9999))).encode())
    for damaged in data[:-40], data[:200] + bytes(50) + data[250:]:
        with pytest.raises(InputError):
            read_lines(write("file", damaged))


def test_failed_write_keeps_the_old_file_and_no_temporary_file(write, tmp_path):
    path = write("out.gz", "old")
    with pytest.raises(KeyboardInterrupt), open_output(path) as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    with open_output(path) as stream:
        stream.write(b"new")
    assert gzip.decompress(path.read_bytes()) == b"new"


def test_large_arrays_are_received_intact_and_aligned():
    arrays = [np.arange(2**20 + 1, dtype=np.uint8), np.arange(3), np.arange(2.0**18)]
    receiving_end, sending_end = multiprocessing.Pipe()
    with ThreadPoolExecutor(1) as sender:  # The pipe's buffer is smaller than one array.
        sender.submit(transport.send_message, sending_end, {"arrays": arrays})
        received = next(filter(None, transport.receive_messages(receiving_end)))["arrays"]
    assert all(map(np.array_equal, received, arrays, strict=True)) and all(
        array.flags.behaved for array in received
    )
