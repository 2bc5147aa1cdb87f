"""Systems that are tuned on the development sets, and scored on the test sets."""

from bench import Bench, print_table, run_espalier

from workbench.evaluation import evaluate_file

SMOOTHED = "--smoothing kneser-ney"
SPMT = f"--method spmt --compose 4 --max-variables 4 --max-length 7 {SMOOTHED}"
SYSTEMS = [
    ("europarl", False, 13.9, ["", SPMT]),
    ("tatoeba", False, 25.4, ["", SPMT]),
    ("tatoeba", True, 31.6, ["", SMOOTHED]),
]


def measure_tuning(bench: Bench) -> None:
    def measure_system(corpus, is_reversed, peer, options):
        def get_side_paths(part):
            return bench.get_corpus_paths(corpus, part)[:2][:: -1 if is_reversed else 1]

        def compute_bleu(part):
            run_espalier("decode", get_side_paths(part)[0], "--project", project, "-o", output)
            return f"{evaluate_file(output, [get_side_paths(part)[1]]).bleu:.2f}"

        project, output = bench.scratch / "tuned", bench.scratch / "output"
        (source, target), links = (
            get_side_paths("train"),
            bench.get_corpus_paths(corpus, "train")[2],
        )
        flags = ["--source", source, "--target", target, "--align", links, *options.split()]
        run_espalier(
            "train", *flags, *["--reverse-links"] * is_reversed, "--overwrite", "-o", project
        )
        untuned_scores = compute_bleu("dev"), compute_bleu("test")
        seconds = run_espalier("tune", *get_side_paths("dev"), "--project", project, "--save").wall
        scores = (
            f"{old} → {compute_bleu(part)}"
            for old, part in zip(untuned_scores, ("dev", "test"), strict=True)
        )
        task = corpus + ", into English" * is_reversed
        return task, f"`{options}`" if options else "none", *scores, peer, f"{seconds:.0f}"

    print_table(
        "Task | Options of `train` | Development BLEU | Test BLEU | Peer's | Seconds to tune",
        (measure_system(*task, options) for *task, systems in SYSTEMS for options in systems),
    )
