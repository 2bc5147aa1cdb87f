"""The command that edits a project's model."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from engine.core.errors import EspalierError, InputError
from engine.core.files import check_output_path
from engine.features.weighting import list_feature_names
from engine.grammar import Edits, Rule, parse_rule, write_grammar, write_weights
from engine.grammar.edits import format_rule_line, has_rule, parse_typed_rule
from engine.grammar.weights import DEFAULT_WEIGHTS, find_unweighted_features
from workbench.cli import options
from workbench.cli.path_checks import PathRole
from workbench.cli.terminal import print_messages
from workbench.model import load_grammar, load_weights
from workbench.model_features import describe_features
from workbench.project import (
    ModelFiles,
    Project,
    get_project_file,
    read_project,
    update_project,
    write_project,
)
from workbench.project.system_files import omit_features
from workbench.reporting import diagnostics


def _declare_repeatable(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=f"{help} May be repeated.", show_default=False)


def edit_model(
    path: Annotated[
        Path,
        PathRole.PROJECT,
        typer.Argument(metavar="PROJECT", help="The project's directory or file."),
    ],
    weights: Annotated[
        list[str] | None, _declare_repeatable("--weight", "NAME=VALUE", "Set a weight.")
    ] = None,
    added: Annotated[
        list[str] | None, _declare_repeatable("--add", "RULE", "Add or change a rule.")
    ] = None,
    disabled: Annotated[
        list[str] | None, _declare_repeatable("--disable", "RULE", "Disable a rule.")
    ] = None,
    reverted: Annotated[
        list[str] | None,
        _declare_repeatable("--revert", "RULE|NAME", "Revert the edit of a rule or a weight."),
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Revert all edits first.")] = False,
    new_paths: options.Locate = None,
    without: options.Without = None,
    plugins: options.PluginFiles = None,
    new_file: Annotated[
        Path | None,
        PathRole.OUTPUT,
        options.declare_file("--save-as", "Write a new project file, and leave PROJECT unchanged."),
    ] = None,
    rules_file: Annotated[
        Path | None,
        PathRole.OUTPUT,
        options.declare_file("--export-rules", "Write the edited rules to this file."),
    ] = None,
    output_dialect: options.OutputDialect = "espalier",
    weights_file: Annotated[
        Path | None,
        PathRole.OUTPUT,
        options.declare_file("--export-weights", "Write the edited weights to this file."),
    ] = None,
    jobs: options.UnusedJobs = None,
) -> None:
    def apply_edits(project: Project) -> Project:
        for new_path in new_paths or ():
            project = project.locate_missing_files(new_path)
        project = omit_features(project, options.split_values(without or ()))
        project = replace(project, model=project.model.with_plugins(plugins or ()))
        edits = Edits() if clear else project.model.edits
        for text in reverted or ():
            previous_edits, is_rule = edits, "|||" in text
            edits = edits.without(parse_rule(text)) if is_rule else edits.with_weight(text, None)
            if edits == previous_edits:
                raise EspalierError(f"there is no edit of {text}")
        edits = edits.adding(*(rules := list(map(parse_typed_rule, added or ()))))
        if weights or disabled:
            edits = _add_validated_edits(edits, project, weights or [], disabled or [])
        project = replace(project, model=replace(project.model, edits=edits))
        _check_added_features(rules, project.model)
        for output in filter(None, (rules_file, weights_file)):
            check_output_path(output, project.get_paths())  # --locate may have changed the paths.
        if rules_file:
            write_grammar(
                grammar := edits.apply_to(load_grammar(project.model)), rules_file, output_dialect
            )
            print_messages(diagnostics.check_export(grammar, output_dialect))
        if weights_file:
            write_weights(load_weights(project.model), weights_file)
        return project

    # Listing and exporting take no lock, so that they work on a read-only project.
    is_changed = (
        weights or added or disabled or reverted or clear or new_paths or without or plugins
    )
    if new_file and get_project_file(new_file).exists():
        raise InputError(get_project_file(new_file), None, "the file exists; name a new one")
    if is_changed and not new_file:
        edited = update_project(path, apply_edits)
    else:
        edited = apply_edits(read_project(path))
    if new_file:
        write_project(edited, new_file)
    edits = edited.model.edits
    if options.STANDARD_STREAM not in (rules_file, weights_file):
        for line in (
            *(f"plugin   {plugin}" for plugin in edited.model.plugins),
            *(f"weight   {name}={weight}" for name, weight in edits.weights.items()),
            *(f"added    {format_rule_line(rule)}" for rule in edits.added),
            *(f"disabled {rule}" for rule in edits.disabled),
        ):
            print(line)


def _check_added_features(rules: list[Rule], model: ModelFiles) -> None:
    """Reject a feature that is new to `model` and has no weight, since it would have no effect."""
    names = [name for rule in rules for name in rule.features if name not in DEFAULT_WEIGHTS]
    unweighted = names and find_unweighted_features(load_weights(model), names)
    if new_features := [
        name for name in unweighted if name not in load_grammar(model).feature_names
    ]:
        raise EspalierError(
            f"the new feature {new_features[0]} needs a weight: --weight {new_features[0]}=VALUE"
        )


def _add_validated_edits(
    edits: Edits, project: Project, weights: list[str], disabled: list[str]
) -> Edits:
    """Return `edits` with the `weights` set and the `disabled` rules disabled.

    A feature or rule that the model of `project` lacks is probably a typo, so it is an error.
    """
    grammar, stored_weights = load_grammar(project.model), load_weights(project.model)
    features = describe_features(project.model, stored_weights, grammar)
    feature_names = {
        *list_feature_names(grammar, features),
        *(feature for rule in edits.added for feature in rule.features),
    }
    entries = [text.rpartition("=") for text in weights]
    for name, _, value in entries:
        if sum(name == other for other, _, _ in entries) > 1:
            raise EspalierError(f"the weight of {name} was given more than once")
        if name not in feature_names:
            raise EspalierError(
                f"expected NAME=VALUE with NAME one of {', '.join(sorted(feature_names))}, got "
                f"{name!r}"
            )
        try:
            edits = edits.with_weight(name, float(value))
        except ValueError:
            raise EspalierError(f"the weight of {name} must be a number, got {value!r}") from None
    for rule in map(parse_rule, disabled):
        is_in_grammar = has_rule(grammar, rule)
        if not is_in_grammar and edits.without(rule) == edits:
            raise EspalierError(f"the grammar has no rule {rule}")
        edits = edits.disabling(rule) if is_in_grammar else edits.without(rule)
    return edits
