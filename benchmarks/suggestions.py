"""The quality of Why Not's suggested rules and closest translations, on small europarl systems."""

from pathlib import Path

from bench import Bench, print_table, run_espalier

from engine.core.files import read_lines, write_lines
from engine.corpus import read_trees
from engine.grammar import Edits, Rule
from workbench.evaluation import compute_scores
from workbench.explaining import compute_verdict, explain
from workbench.model import load_translator
from workbench.project import read_project

TRAINING_PAIRS, TEST_PAIRS = 5_000, 50
MIN_STRONG_SUPPORT = 0.5

WordPairs = set[tuple[str, str]]


def write_scratch_file(bench: Bench, name: str, lines: list[str]) -> Path:
    write_lines(path := bench.scratch / f"suggestions.{name}", lines)
    return path


def align_test_pairs(bench: Bench, sources: list[str], targets: list[str]) -> list[WordPairs]:
    """Return the aligned words of each pair, from eflomal trained on the whole corpus."""
    directory, output = bench.shared / "data/europarl-en-de", bench.scratch / "suggestions.links"
    source_path, target_path = (
        write_scratch_file(
            bench, language, [*lines, *read_lines(directory / f"train.{language}.gz")]
        )
        for language, lines in (("en", sources), ("de", targets))
    )
    run_espalier("align", "--source", source_path, "--target", target_path, "-o", output)
    return [
        {
            (source.split()[int(i)], target.split()[int(j)])
            for i, j in (link.split("-") for link in links.split())
        }
        for source, target, links in zip(sources, targets, read_lines(output), strict=False)
    ]


def format_agreement(rules: list[tuple[Rule, WordPairs]]) -> str:
    """Return the share of the rules' aligned words that are aligned within their own rule."""
    agreements = []
    for rule, pairs in rules:
        own_pairs = {(s, t) for s, t in pairs if s in rule.source.words and t in rule.target.words}
        for index, side in enumerate(rule.sides):
            aligned, agreeing = ({pair[index] for pair in group} for group in (pairs, own_pairs))
            agreements += [word in agreeing for word in side.words if word in aligned]
    return f"{sum(agreements) / len(agreements):.0%}"


def measure_suggestions(bench: Bench) -> None:
    tree_path, reference_path, _ = bench.get_corpus_paths("europarl", "test")
    trees, references = (
        read_trees(tree_path)[:TEST_PAIRS],
        [*read_lines(reference_path)][:TEST_PAIRS],
    )
    alignments = align_test_pairs(bench, [" ".join(tree.words) for tree in trees], references)
    corpus_flags = bench.get_corpus_flags("europarl")
    corpus_flags[1::2] = (
        write_scratch_file(bench, path.stem, [*read_lines(path)][:TRAINING_PAIRS])
        for path in corpus_flags[1::2]
    )

    def measure_system(method: str) -> list[object]:
        directory = bench.scratch / f"suggestions-{method}"
        run_espalier("train", *corpus_flags, "--method", method, "-o", directory)
        translator = load_translator(read_project(directory).model)
        outputs, closest, bridges, unreachable_count, fixed_count = [], [], [], 0, 0
        for tree, reference, pairs in zip(trees, references, alignments, strict=True):
            explanation = explain(translator, tree, reference)
            outputs.append(explanation.found.text)
            closest.append(
                explanation.closest.explanation.expected if explanation.closest else reference
            )
            if explanation.verdict == "unreachable":
                bridges += [(bridge, pairs) for bridge in explanation.gaps.bridges]
                edits = Edits(added=tuple(bridge.rule for bridge in explanation.gaps.bridges))
                edited = translator.narrowed(tree).edited(edits)
                unreachable_count += 1
                fixed_count += compute_verdict(edited, tree, reference) != "unreachable"
        rules = [(bridge.rule, pairs) for bridge, pairs in bridges]
        strong_rules = [
            (bridge.rule, pairs)
            for bridge, pairs in bridges
            if (bridge.support or 0) >= MIN_STRONG_SUPPORT
        ]
        word_count = sum(len(side.words) for rule, _ in rules for side in rule.sides)
        return [
            f"`{method}`",
            f"{fixed_count} of {unreachable_count}",
            f"{len(rules) / unreachable_count:.1f}",
            f"{word_count / len(rules):.1f}",
            format_agreement(rules),
            format_agreement(strong_rules),
            *(f"{compute_scores(texts, [references]).bleu:.1f}" for texts in (outputs, closest)),
        ]

    print_table(
        "Method | Made reachable | Rules per sentence | Words per rule | Agreement | "
        "Agreement at support ≥ 50% | Output BLEU | Closest BLEU",
        map(measure_system, ("ghkm", "hiero", "phrases")),
    )
