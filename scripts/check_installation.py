"""Trains and decodes a bundled example with the installed command, as a check of a built wheel."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

MIN_BLEU = 50


def run_espalier(arguments: str, directory: Path) -> str:
    command = [sys.executable, "-m", "workbench", *arguments.split()]
    return subprocess.run(
        command, cwd=directory, check=True, stdout=subprocess.PIPE
    ).stdout.decode()


with tempfile.TemporaryDirectory() as name:
    run_espalier("examples examples", Path(name))
    example = Path(name, "examples", "everyday-chinese")
    run_espalier("train --source train.zh.trees --target train.en -o model", example)
    run_espalier("decode test.zh.trees --project model -o test.out", example)
    bleu = json.loads(run_espalier("score test.out test.en --json", example))["bleu"]
print(f"BLEU {bleu:.2f}")
sys.exit(bleu < MIN_BLEU)
