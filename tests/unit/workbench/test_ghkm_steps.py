"""The steps of GHKM extraction, against the definitions and the extractor."""

from engine.extract import GhkmSettings
from support.sentence_pairs import generate_pairs
from workbench.corpora.ghkm_steps import GhkmSteps, Phase
from workbench.corpora.pair_analysis import PairAnalysis


def list_positions(bits):
    return {position for position in range(bits.bit_length()) if bits >> position & 1}


def test_the_steps_follow_the_definitions():
    blocked_count = 0
    for _, pair in generate_pairs(0, 150):
        analysis = PairAnalysis(pair, GhkmSettings(1, "none", None, None), False)
        if not analysis.tiling:
            continue
        steps, tree, frontier = GhkmSteps(analysis), pair.tree, []
        words = [node for node in range(len(tree)) if tree.is_word(node)]
        for node in sorted(set(range(len(tree))) - set(words)):
            inside = {j for i, j in pair.links if node < words[i] < tree.ends[node]}
            outside = {j for i, j in pair.links if not node < words[i] < tree.ends[node]}
            span = set(range(min(inside), max(inside) + 1)) if inside else set()
            assert [*map(list_positions, steps.node_spans[node])] == [span, outside]
            frontier += [node] * (bool(span) and not span & outside)
            focus = steps.describe_step(steps.steps.index((Phase.FRONTIER, node)))
            assert ("is a frontier node" in focus.text) == (node in frontier)
            if span & outside:
                blocked_count += 1
                source_position, target_position = focus.blocking_link
                assert target_position in span
                assert not node < words[source_position] < tree.ends[node]

        cuts = [index for index, step in enumerate(steps.steps) if step.phase is Phase.CUT]
        assert [steps.steps[index].node for index in cuts] == frontier
        assert sorted(str(steps.describe_step(index).rule) for index in cuts) == sorted(
            str(analysis.rules[row]) for row in range(len(analysis.rules))
        )
        assert [steps.steps[index].phase for index in steps.phase_starts] == list(Phase)
        for index, (phase, node) in enumerate(steps.steps[1:-1], 1):
            assert steps.get_phase(node, index - 1) < steps.get_phase(node, index) == phase
    assert blocked_count > 20
