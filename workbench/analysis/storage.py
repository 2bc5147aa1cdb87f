"""Stores a project's latest translations and their baseline in the directory of its runs."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from engine.core.files import write_text
from workbench.analysis.diagnosis import CAUSE_TITLES, Diagnosis
from workbench.analysis.translated_file import PackedOutcomes, TranslatedFile
from workbench.batch import Outcome, Translation
from workbench.experiments.model_record import parse_model_record, serialize_model_record
from workbench.experiments.storage import (
    TRANSLATIONS_FILE_NAME,
    create_runs_directory,
    read_stored_document,
)
from workbench.project.storage import parse_decoding, serialize_decoding
from workbench.translation.file_translator import OutputRequest

VERSION = 1


class StoredTranslations(NamedTuple):
    latest: TranslatedFile
    baseline: TranslatedFile | None


def write_translations(translations: StoredTranslations, directory: Path) -> None:
    create_runs_directory(directory)
    latest, baseline = (run and _serialize_run(run, directory.resolve()) for run in translations)
    document = {"format": VERSION, "latest": latest, "baseline": baseline}
    write_text(directory / TRANSLATIONS_FILE_NAME, json.dumps(document, ensure_ascii=False) + "\n")


def read_translations(directory: Path) -> StoredTranslations:
    def parse_document(document: dict[str, Any]) -> StoredTranslations:
        latest, baseline = _parse_run(document["latest"], directory.resolve()), document["baseline"]
        return StoredTranslations(latest, baseline and _parse_run(baseline, directory.resolve()))

    path = directory / TRANSLATIONS_FILE_NAME
    return read_stored_document(path, VERSION, "a file of translations", parse_document)


def _serialize_run(run: TranslatedFile, directory: Path) -> dict[str, Any]:
    sentences: list[dict[str, Any]] = []
    for index, outcome in enumerate(run.outcomes):
        translations = [
            {"text": item.text, "score": item.score, "features": item.features, "tree": item.tree}
            | ({} if item.tokens is None else {"tokens": item.tokens})
            for item in outcome.translations
        ]
        fields = {"translations": translations, "problem": outcome.problem}
        sentences.append({"words": run.sources[index], "text": run.input_texts[index]} | fields)
        if diagnosis := run.diagnoses.get(index):
            sentences[-1]["diagnosis"] = {
                "cause": diagnosis.cause,
                "unknown_words": diagnosis.unknown_words,
                "rules": [{"rule": rule, "words": words} for rule, words in diagnosis.rules],
            }
    return {
        "started": run.started,
        "seconds": run.seconds,
        "decode": serialize_decoding(run.settings, directory),
        "nbest": run.request.nbest,
        "unique": run.request.unique,
        "model": serialize_model_record(run.model),
        "fingerprint": run.fingerprint,
        "references": run.references,
        "sentences": sentences,
    }


def _parse_run(fields: dict[str, Any], directory: Path) -> TranslatedFile:
    sentences, references = fields["sentences"], list(map(_check_text, fields["references"]))
    if not sentences or 0 < len(references) < len(sentences):
        raise ValueError(f"{len(sentences)} sentences and {len(references)} references")
    return TranslatedFile(
        _check_text(fields["started"]),
        parse_decoding(fields["decode"], directory),
        OutputRequest(int(fields["nbest"]), bool(fields["unique"])),
        parse_model_record(fields["model"]),
        fields["fingerprint"],
        [_check_text(item["words"]) for item in sentences],
        [_check_text(item["text"]) for item in sentences],
        references,
        PackedOutcomes(map(_parse_outcome, sentences)),
        float(fields["seconds"]),
        diagnoses={
            index: _parse_diagnosis(item["diagnosis"])
            for index, item in enumerate(sentences)
            if "diagnosis" in item
        },
    )


def _parse_outcome(fields: dict[str, Any]) -> Outcome:
    translations = [
        Translation(
            _check_text(item["text"]),
            float(item["score"]),
            {name: float(value) for name, value in item["features"].items()},
            _check_text(item["tree"]),
            tokens=_check_text(item["tokens"]) if "tokens" in item else None,
        )
        for item in fields["translations"]
    ]
    return Outcome(translations, fields["problem"] and _check_text(fields["problem"]))


def _parse_diagnosis(fields: dict[str, Any]) -> Diagnosis:
    if (cause := fields["cause"]) is not None and cause not in CAUSE_TITLES:
        raise ValueError(f"unknown cause {cause!r}")
    rules = ((_check_text(use["rule"]), tuple(use["words"])) for use in fields["rules"])
    return Diagnosis(cause, tuple(map(_check_text, fields["unknown_words"])), tuple(rules))


def _check_text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected a string, got {value!r}")
    return value
