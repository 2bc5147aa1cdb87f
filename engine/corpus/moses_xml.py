"""Trees as Moses writes them: <tree label="NP"> <tree label="NN"> tea </tree> </tree>."""

from xml.etree import ElementTree

from engine.core.files import split_tokens
from engine.corpus.tree import Tree


def parse_xml(text: str) -> Tree | None:
    """Return the tree in `text`, or None if it has no words. Malformed XML raises `ValueError`."""
    try:
        stack: list[ElementTree.Element | str | int] = [ElementTree.fromstring(text)]
    except ElementTree.ParseError as error:
        raise ValueError(
            f"the tree is not well-formed XML: {str(error).partition(':')[0]}"
        ) from None
    labels: list[str] = []
    ends: list[int] = []
    while stack:
        match stack.pop():
            case str(word):
                labels.append(word)
                ends.append(len(labels))
            case int(node) if node + 1 == len(labels):
                del labels[node:], ends[node:]
            case int(node):
                ends[node] = len(labels)
            case element:
                if (
                    element.tag != "tree"
                    or len(label := split_tokens(element.get("label", ""))) != 1
                ):
                    raise ValueError('expected each node as <tree label="NP">')
                stack.append(len(labels))
                for child in reversed(element):
                    stack += [*reversed(split_tokens(child.tail or "")), child]
                stack += reversed(split_tokens(element.text or ""))
                labels += label
                ends.append(0)
    return Tree(tuple(labels), tuple(ends)) if labels else None
