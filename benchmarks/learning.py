"""Learned alignments and trees: their cost, and their effect on translation quality."""

from statistics import mean

from bench import Bench, print_table, run_espalier

from engine.core.files import read_lines
from engine.corpus.agreement import compare_alignment_files
from engine.grammar import read_grammar
from workbench.evaluation import evaluate_file, run_paired_bootstrap

SEEDS = (0, 1, 2)
LINKS = {
    "word alignment": "words",
    "word ITG": "word-itg",
    "phrasal EM": "itg --estimator em",
    "phrasal VB": "itg",
    "re-aligned": "realign",
}
TREES = {name: f"--binarize-trees {name}" for name in ("right", "none", "left", "head", "em")}


def measure_learning(bench: Bench) -> None:
    def measure_alignment(command):
        output = bench.scratch / command
        usage = run_espalier(
            "align", *command.split(), *bench.get_corpus_flags("tatoeba"), "-o", output
        )
        error = (
            ""
            if command == "binarize"
            else f"{compare_alignment_files(output, links).error_rate:.1%}"
        )
        return f"`{command}`", f"{usage.wall:.0f}", f"{usage.megabytes:.0f}", error

    links = bench.get_corpus_paths("tatoeba", "train")[2]
    commands = [*LINKS.values(), "binarize"]
    print_table(
        "`espalier align` | Seconds | MB | AER against the supplied links",
        map(measure_alignment, commands),
    )


def measure_learned_trees(bench: Bench) -> None:
    for into_english in False, True:
        systems = {name: (None, options) for name, options in TREES.items()}
        _compare_systems(bench, into_english, "ghkm", systems)


def measure_learned_links(bench: Bench) -> None:
    supplied = {"supplied": (None, "")}
    systems = {name: (command, "") for name, command in LINKS.items()}
    realigned = {"re-aligned": systems.pop("re-aligned")}
    _compare_systems(bench, True, "phrases", supplied | systems)
    _compare_systems(bench, True, "hiero", supplied | {"none given": ("", "")})
    for into_english in False, True:
        _compare_systems(bench, into_english, "ghkm", supplied | realigned)


def _compare_systems(bench: Bench, into_english: bool, method: str, systems: dict) -> None:
    """Print the BLEU of `systems`, which maps names to (`align` method, `train` options)."""

    def get_side_paths(part):
        trees, chinese, _ = bench.get_corpus_paths("tatoeba", part)
        text = trees.with_name(trees.name.replace(".tree", ""))
        english = text if into_english and (method != "ghkm" or part != "train") else trees
        return (chinese, english) if into_english else (english, chinese)

    def get_alignment_flags(command):
        if command == "":
            return []
        links = (
            bench.scratch / command if command else bench.get_corpus_paths("tatoeba", "train")[2]
        )
        if not links.exists():
            run_espalier("align", *command.split(), *bench.get_corpus_flags("tatoeba"), "-o", links)
        return ["--align", links, *["--reverse-links"] * into_english]

    def tune_and_score(seed):
        weights = bench.scratch / "weights"
        run_espalier(
            "tune", *get_side_paths("dev"), "--project", project, "--seed", seed, "-o", weights
        )
        return *(compute_bleu(part, "--weights", weights) for part in ("dev", "test")), read_lines(
            output
        )

    def compute_bleu(part, *options):
        run_espalier(
            "decode", get_side_paths(part)[0], "--project", project, *options, "-o", output
        )
        return evaluate_file(output, [get_side_paths(part)[1]]).bleu

    def generate_rows():
        baseline = None
        for name, (command, options) in systems.items():
            flags = ["--source", get_side_paths("train")[0], "--target", get_side_paths("train")[1]]
            flags += [*get_alignment_flags(command), "--method", method, *options.split()]
            run_espalier("train", *flags, "--overwrite", "-o", project)
            dev_scores, test_scores, outputs = zip(*map(tune_and_score, SEEDS), strict=True)
            best = outputs[dev_scores.index(max(dev_scores))]
            comparison = baseline and run_paired_bootstrap(
                baseline, best, read_lines(get_side_paths("test")[1])
            )
            baseline = baseline or best
            yield (
                *(name, f"{len(read_grammar(project / 'grammar.compiled')):,}"),
                *(
                    f"{compute_bleu('test'):.2f}",
                    f"{mean(test_scores):.2f}",
                    f"{min(test_scores):.2f}–{max(test_scores):.2f}",
                ),
                f"{comparison.bleu[1] - comparison.bleu[0]:+.2f}, p = {comparison.p_value:.3f}"
                if comparison
                else "",
            )

    project, output = bench.scratch / "tuned", bench.scratch / "output"
    print(f"{method}, into {'English' if into_english else 'Chinese'}\n")
    print_table(
        "System | Rules | Untuned BLEU | Tuned | Its range | Against the first", generate_rows()
    )
