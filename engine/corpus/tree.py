"""A parse tree as two flat tuples, so that no depth of tree can exhaust the stack."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from engine.core.files import normalize_text

if TYPE_CHECKING:
    import nltk


@dataclass(frozen=True, slots=True)
class Tree:
    """Nodes and words in preorder. A node is identified by its index, and the root is 0.

    `ends[node]` is the index just past its subtree. Every node has a child, so the words are the
    entries for which `ends[node] == node + 1`.

    >>> tree = Tree(("S", "NP", "I", "VP", "ran"), (5, 3, 3, 5, 5))
    >>> print(tree, tree.words, list(tree.children(0)), tree.depth)
    (S (NP I) (VP ran)) ('I', 'ran') [1, 3] 2
    """

    labels: tuple[str, ...]
    ends: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.labels)

    def is_word(self, node: int) -> bool:
        return self.ends[node] == node + 1

    def children(self, node: int) -> Iterator[int]:
        child = node + 1
        while child < self.ends[node]:
            yield child
            child = self.ends[child]

    @property
    def words(self) -> tuple[str, ...]:
        return self.get_words(0)

    @property
    def depth(self) -> int:
        """The maximum number of ancestors of any word."""
        open_ends: list[int] = []
        max_depth = 0
        for node, end in enumerate(self.ends):
            while open_ends and open_ends[-1] <= node:
                open_ends.pop()
            max_depth = max(max_depth, len(open_ends))
            open_ends.append(end)
        return max_depth

    def get_words(self, node: int) -> tuple[str, ...]:
        ends = self.ends
        return tuple(
            [self.labels[index] for index in range(node, ends[node]) if ends[index] == index + 1]
        )

    def __str__(self) -> str:
        tokens, open_ends = [], []
        for node, label in enumerate(self.labels):
            if not self.is_word(node):
                tokens.append(f"({label}")
                open_ends.append(self.ends[node])
                continue
            tokens.append(label)
            while open_ends and open_ends[-1] == node + 1:
                open_ends.pop()
                tokens[-1] += ")"
        return " ".join(tokens)

    def _repr_html_(self) -> str:
        from engine.core import notebook

        return notebook.format_output(notebook.format_tree_svg(self.labels, self.ends))

    def _repr_svg_(self) -> str:
        from engine.core import notebook

        return notebook.format_tree_svg(self.labels, self.ends, is_standalone=True)

    @staticmethod
    def from_nltk(tree: nltk.Tree) -> Tree:
        labels: list[str] = []
        ends: list[int] = []

        def visit(node: nltk.Tree | str) -> None:
            index = len(labels)
            labels.append(normalize_text(node if isinstance(node, str) else node.label()))
            ends.append(0)
            if not isinstance(node, str):
                if not node:
                    raise ValueError(f"the node {node.label()} has no children")
                for child in node:
                    visit(child)
            ends[index] = len(labels)

        visit(tree)
        return Tree(tuple(labels), tuple(ends))

    def to_nltk(self, node: int = 0) -> nltk.Tree:
        import nltk

        children = [
            self.labels[child] if self.is_word(child) else self.to_nltk(child)
            for child in self.children(node)
        ]
        return nltk.Tree(self.labels[node], children)


class HasWords(Protocol):
    @property
    def words(self) -> tuple[str, ...]: ...


def get_input_words(source: HasWords | Sequence[str] | None) -> Sequence[str]:
    """Return the words of `source`, which is an input, or None for a failed parse."""
    if source is None:
        return ()
    return source if isinstance(source, Sequence) else source.words
