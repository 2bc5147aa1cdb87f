"""What a project keeps when it is trained again: everything that training does not produce."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from engine.core.errors import EspalierError
from engine.core.files import find_unused_path, open_input, open_output
from engine.features import LexicalReordering
from engine.grammar import Grammar, read_weights
from engine.grammar.weights import (
    find_unweighted_features,
    resolve_weights,
)
from engine.search import DECODERS
from workbench.project import (
    FILE_NAME,
    CorpusFiles,
    DataSettings,
    Decoding,
    ModelFiles,
    Project,
    read_project,
)
from workbench.project.plugins import UntrustedPlugin
from workbench.reporting.formatting import format_count
from workbench.training.default_weights import REORDERING_WEIGHTS, has_default_weights
from workbench.training.holdout import TEST_FILES
from workbench.training.language_models import list_extra_lms

REORDERING_FILE, LINKS_FILE = "reordering.compiled", "corpus.links"


class Retrained(NamedTuple):
    project: Project
    keeps_weights: bool
    """Whether the project keeps its previous weights file."""
    has_reordering: bool
    """Whether the corpus's direction has a reordering table."""
    notes: list[str]


def merge_projects(new: Project, file: Path, grammar: Grammar, resets_weights: bool) -> Retrained:
    """Return the project of `file` with the corpus and the model of `new`, which has `grammar`.

    Weights that are no longer used, and a project that cannot be read, are written to backups.
    """
    old, notes = Project(), []
    try:
        old = read_project(file) if file.exists() else old
    except UntrustedPlugin:
        raise
    except EspalierError:
        notes.append(
            f"the earlier {file.name} is unreadable, and is now {_create_backup(file).name}"
        )
    forward_model = old.model.inverted() if old.model.invert else old.model
    weights, edits = forward_model.weights, forward_model.edits
    reordering = (
        _choose_reordering_table(forward_model, new.model, file.parent, notes)
        if grammar.shape.is_phrasal
        else None
    )
    old_extra_lms = () if forward_model.system else forward_model.extra_lms
    trained_lms = list_extra_lms(old.training, file.parent) if old.training else ()
    added_lms = (path for path in old_extra_lms if path not in (*trained_lms, *new.model.extra_lms))
    extra_lms = (*new.model.extra_lms, *added_lms)
    is_tuned = bool(weights and weights.exists() and not has_default_weights(weights))
    keeps_weights = bool(
        weights
        and is_tuned
        and not resets_weights
        and extra_lms == old_extra_lms
        and _are_weights_compatible(weights, grammar, bool(reordering))
    )
    if keeps_weights:
        notes.append("kept the project's tuned weights; tuning again fits them to the new rules")
    else:
        assert new.model.weights
        if new.model.weights.exists() and not has_default_weights(new.model.weights):
            notes.append(f"the earlier weights are now in {_create_backup(new.model.weights).name}")
        elif is_tuned:
            notes.append(f"the earlier weights are no longer used, and remain in {weights}")
        weights = new.model.weights
    if resets_weights and edits.weights:
        discarded_weights = " ".join(f"{name}={value}" for name, value in edits.weights.items())
        notes.append(f"tuning replaces the edited weights, which were {discarded_weights}")
        edits = edits.rule_edits
    if edits.rule_edits:
        notes.append(f"kept the project's {format_count(len(edits.rule_edits), 'edited rule')}")
    model = replace(
        new.model,
        weights=weights,
        lm=_keep_external_file(forward_model.lm, new.model.lm, notes),
        parser=_keep_external_file(forward_model.parser, new.model.parser, notes),
        start=forward_model.start if forward_model.start in grammar.names else None,
        edits=edits,
        transform=forward_model.transform,
        extra_lms=extra_lms,
        plugins=forward_model.plugins,
        inverse_lm=forward_model.inverse_lm,
        inverse_extra_lms=forward_model.inverse_extra_lms,
        inverse_weights=forward_model.inverse_weights,
        reordering=reordering,
        inverse_reordering=forward_model.inverse_reordering if grammar.shape.is_phrasal else None,
    )
    decode, stays_inverted = old.decode, old.model.invert and not resets_weights
    if old.model.invert and not stays_inverted:
        decode = decode.inverted()
    holds_out = bool(new.training and new.training.holdout)
    had_holdout = file.parent / TEST_FILES[0] in (decode.input, decode.references)
    if holds_out and decode.input and not had_holdout:
        notes.append(f"the held-out test set replaces {decode.input} as the project's input")
    if had_holdout and not holds_out:  # Training has now seen those pairs.
        decode = decode.with_files_of(Decoding())
    if holds_out or (new.decode.input and not old.model.invert):
        decode = decode.with_files_of(new.decode)
    if decode.decoder and (
        validation_error := _get_decoder_error(
            decode.decoder, grammar, bool(reordering) and not stays_inverted
        )
    ):
        notes.append(f"the project now uses the default decoder: {validation_error}")
        decode = replace(decode, decoder=None, beam=None)
    if forward_model.source_text.is_characters != new.model.source_text.is_characters:
        decode = replace(decode, distortion_limit=new.decode.distortion_limit)
    training = new.training
    if keeps_weights and training and old.training and not old.training.holdout:
        training = replace(
            training, dev_source=old.training.dev_source, dev_references=old.training.dev_references
        )
    merged = (
        new
        if old == Project()
        else replace(old, corpus=new.corpus, decode=decode, training=training)
    )
    # Tuning is for the direction of the corpus, so the project then has that direction.
    model = model.inverted() if stays_inverted else model
    return Retrained(replace(merged, model=model), keeps_weights, bool(reordering), notes)


def has_other_selection(corpus_files: CorpusFiles, data: DataSettings) -> bool:
    """Return whether training learned the corpus's alignments without pairs that `data` may use."""
    if not corpus_files.links or Path(corpus_files.links).name != LINKS_FILE:
        return False
    try:
        old = read_project(Path(corpus_files.links).with_name(FILE_NAME)).training
    except EspalierError:
        return False
    return old is not None and any(
        (old_value := getattr(old, name)) and getattr(data, name) not in (None, old_value)
        for name in ("holdout", "max_sentence_length", "max_length_ratio")
    )


def lacks_reordering(file: Path) -> bool:
    """Return whether `file` is a project that may be phrase-based and learned no reordering."""
    try:
        project = read_project(file)
    except EspalierError:
        return False
    if project.training is None:
        return project.model.grammar is not None
    return project.training.get_reordering_choice() is False


def _get_decoder_error(name: str, grammar: Grammar, has_reordering: bool) -> str | None:
    if has_reordering and LexicalReordering.kind not in DECODERS[name].feature_kinds:
        return f"{name} does not support lexicalized reordering"
    return DECODERS[name].get_validation_error(grammar)


def _choose_reordering_table(
    old: ModelFiles, new: ModelFiles, directory: Path, notes: list[str]
) -> Path | None:
    """Return the table that the user has put into `old`, or else the learned one of `new`."""
    learned_path = directory / REORDERING_FILE
    if old.system or _keep_external_file(old.reordering, learned_path, notes) == learned_path:
        return new.reordering
    return old.reordering


def _keep_external_file(old: Path | None, new: Path | None, notes: list[str]) -> Path | None:
    """Return `old` if the user has put it in place of the `new` file that training writes."""
    if old is None or new is None or old == new or not old.exists():
        return new
    notes.append(f"the project still uses {old}")
    return old


def _are_weights_compatible(path: Path, grammar: Grammar, has_reordering: bool) -> bool:
    """Return whether the weights file `path` is valid and weights every feature of the model."""
    try:
        weights = resolve_weights(read_weights(path), grammar, has_lm=True)
    except EspalierError:
        return False
    needs_glue = not (grammar.shape.is_phrasal or grammar.shape.source_trees)
    feature_names = [*grammar.feature_names, *["glue"] * needs_glue]
    feature_names += REORDERING_WEIGHTS if has_reordering else ()
    return not find_unweighted_features(weights, feature_names)


def _create_backup(path: Path) -> Path:
    backup = find_unused_path(path.with_name(f"{path.name}.previous"))
    with open_input(path) as source, open_output(backup) as destination:
        destination.write(source.read())
    return backup
