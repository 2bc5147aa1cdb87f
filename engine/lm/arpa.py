"""Writes an estimated model in the ARPA format."""

import numpy as np

from engine.core.files import FilePath, open_output
from engine.lm.kneser_ney import Estimate


def write_arpa(model: Estimate, path: FilePath) -> None:
    from engine.core.arrow import cast_to_strings, concatenate, write_lines

    vocabulary = ngrams = cast_to_strings(model.vocabulary)
    with open_output(path) as stream:
        count_lines = "".join(
            f"ngram {n}={len(level.words)}\n" for n, level in enumerate(model.orders, 1)
        )
        stream.write(f"\\data\\\n{count_lines}".encode())
        for n, level in enumerate(model.orders, 1):
            if n > 1:
                ngrams = concatenate(
                    ngrams.take(level.histories), " ", vocabulary.take(level.words)
                )
            fields = [
                cast_to_strings(np.log10(level.probabilities).astype(np.float32)),
                "\t",
                ngrams,
            ]
            if n < len(model.orders):
                fields += ["\t", cast_to_strings(np.log10(level.backoffs).astype(np.float32))]
            stream.write(f"\n\\{n}-grams:\n".encode())
            write_lines(concatenate(*fields), stream)
        stream.write(b"\n\\end\\\n")
