"""Kernels are compiled with `wraparound=False`, so a negative index reads out of bounds."""

import ast
from pathlib import Path

import engine


def is_negative(index):
    if isinstance(index, ast.Tuple):
        return any(map(is_negative, index.elts))
    return isinstance(index, ast.UnaryOp) and isinstance(index.op, ast.USub)


def test_no_kernel_has_a_negative_index():
    sources = {path: path.read_text("utf-8") for path in Path(engine.__path__[0]).rglob("*.py")}
    kernels = {path: source for path, source in sources.items() if "\nimport cython\n" in source}
    violations = [
        f"{path.name}:{node.lineno}"
        for path, source in kernels.items()
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Subscript) and is_negative(node.slice)
    ]
    assert kernels
    assert not violations
