"""Measures the figures in docs/performance.md, and prints them as Markdown tables."""

import argparse
import os
import tempfile
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

PEERS = ("travatar", "moses2", "cdec")


def main() -> None:
    import binarization
    import commands
    import debugging
    import decoding
    import learning
    import library
    import phrases
    import reordering
    import scale
    import sentences
    import stalls
    import strategies
    import suggestions
    import training
    import tuning
    import unseen
    import window
    from bench import Bench

    parts = {
        "decoding": decoding.measure_decoding,
        "unseen": unseen.measure_unseen_input,
        "decoders": unseen.measure_decoders,
        "strategies": strategies.measure_strategies,
        "findings": strategies.reproduce_findings,
        "explaining": strategies.measure_explaining,
        "suggestions": suggestions.measure_suggestions,
        "parser": debugging.measure_parser,
        "tracing": debugging.measure_tracing,
        "live": debugging.measure_live_editing,
        "hiero": sentences.measure_hiero,
        "string-to-tree": sentences.measure_string_to_tree,
        "phrases": phrases.measure_phrases,
        "reordering": reordering.measure_reordering,
        "pairs": sentences.measure_bitext_parsing,
        "binarizing": binarization.measure_binarization,
        "schemes": binarization.measure_schemes,
        "dialects": sentences.measure_dialects,
        "loading": decoding.measure_loading,
        "training": training.measure_training,
        "extraction": phrases.measure_extraction,
        "coverage": phrases.measure_coverage,
        "settings": training.measure_settings,
        "tuning": tuning.measure_tuning,
        "learning": learning.measure_learning,
        "learned-trees": learning.measure_learned_trees,
        "learned-links": learning.measure_learned_links,
        "commands": commands.measure_commands,
        "library": library.measure_library,
        "scale": scale.measure_scale,
        "stalls": stalls.measure_stalls,
        "rescoring": window.measure_rescoring,
        "window": window.measure_window,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared")
    for peer in PEERS:
        parser.add_argument(f"--{peer}", type=Path, help="its program, to time it in the same run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            arguments.shared, Path(scratch), {peer: vars(arguments)[peer] for peer in PEERS}
        )
        print(f"Calibration time {bench.calibration_seconds:.3f}\n")
        for name in arguments.parts or parts:
            print(f"## {name}\n")
            parts[name](bench)


if __name__ == "__main__":
    main()
