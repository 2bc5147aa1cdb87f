"""A factorization as the sequence of shift and reduce steps that built it."""

from typing import NamedTuple

from engine.transform.permutations import Bracketing, find_bit_spans, format_permutation


class ShiftReduceStep(NamedTuple):
    action: str
    stack: tuple[int, ...]
    """Nodes of the bracketing, with the top last."""
    shifted_count: int
    sentence: str


def build_shift_reduce_steps(tree: Bracketing) -> list[ShiftReduceStep]:
    """Return the steps that build `tree`. `factorize` lists its groups in reduction order.

    >>> from engine.transform import factorize
    >>> [step.action for step in build_shift_reduce_steps(factorize([1, 3, 2]))]
    ['START', 'SHIFT', 'SHIFT', 'SHIFT', 'REDUCE', 'REDUCE', 'DONE']
    """
    rank, stack, reduced_count = len(tree.permutation), list[int](), 0
    start_sentence = "Read the children in target order, each with its source position."
    steps = [ShiftReduceStep("START", (), 0, start_sentence)]
    for shifted_count, child in enumerate(tree.permutation, 1):
        stack.append(child)
        steps.append(ShiftReduceStep("SHIFT", tuple(stack), shifted_count, f"Push {child + 1}."))
        while (
            reduced_count < len(tree.groups)
            and tree.get_members(rank + reduced_count)[-1] == stack[-1]
        ):
            node, reduced_count = rank + reduced_count, reduced_count + 1
            stack[-len(tree.get_members(node)) :] = [node]
            steps.append(
                ShiftReduceStep(
                    "REDUCE", tuple(stack), shifted_count, _describe_reduction(tree, node)
                )
            )
        if steps[-1].action == "SHIFT" and stack[1:]:
            previous_range = format_source_range(tree, stack[-2])
            shift_sentence = (
                f"Push {child + 1}. It is not adjacent to {previous_range} in the source."
            )
            steps[-1] = steps[-1]._replace(sentence=shift_sentence)
    final_sentence = (
        f"Every reduction combined two blocks, so the rule is binarizable: {tree}."
        if tree.rank <= 2
        else (
            f"The minimal rank is {tree.rank}, so synchronous binarization leaves the rule "
            "unchanged."
        )
    )
    return [*steps, steps[-1]._replace(action="DONE", sentence=final_sentence)]


def format_source_range(tree: Bracketing, node: int) -> str:
    [(start, end)] = find_bit_spans(tree.sources[node])
    return f"{start + 1}–{end}" if end - start > 1 else str(end)


def _describe_reduction(tree: Bracketing, node: int) -> str:
    *others, last = (format_source_range(tree, member) for member in tree.get_members(node))
    pattern, combined_range = tree.get_pattern(node), format_source_range(tree, node)
    assert pattern is not None
    if len(pattern) == 2:
        order = "inverted, < >" if pattern[0] else "straight, [ ]"
        return (
            f"{others[0]} and {last} are adjacent in the source, and reduce to {combined_range}: "
            f"{order}."
        )
    return (
        f"{', '.join(others)} and {last} cover {combined_range} together, and no smaller group "
        f"forms a block. Factorization combines all {len(pattern)} at once, as "
        f"{format_permutation(pattern)}."
    )
