"""Every view, sidebar panel and module of actions, in the order in which the window shows them."""

from workbench.ui.actions import (
    decode_actions,
    export_actions,
    file_actions,
    help_actions,
    model_actions,
    result_actions,
    rule_actions,
    save_actions,
    step_actions,
    undo_actions,
)
from workbench.ui.core.context import ActionSpec
from workbench.ui.core.specs import PanelSpec, ViewSpec
from workbench.ui.panels import (
    beam_panel,
    complexity_panel,
    edits_panel,
    rule_costs_panel,
    rule_drawing_panel,
    rule_panel,
    used_rules_panel,
    weights_panel,
    why_not_panel,
)
from workbench.ui.views.data import align_view, corpus_view, coverage_view
from workbench.ui.views.decode import (
    bitext_view,
    derivation_view,
    forest_view,
    search_view,
)
from workbench.ui.views.grammar import binarize_view, generate_view, rules_view
from workbench.ui.views.results import experiments_view, test_set_view
from workbench.ui.views.start import start_view

VIEWS: list[ViewSpec] = [
    start_view.VIEW,
    corpus_view.VIEW,
    align_view.VIEW,
    coverage_view.VIEW,
    rules_view.VIEW,
    binarize_view.VIEW,
    generate_view.VIEW,
    search_view.VIEW,
    derivation_view.VIEW,
    forest_view.VIEW,
    bitext_view.VIEW,
    test_set_view.VIEW,
    experiments_view.VIEW,
]

PANELS: list[PanelSpec] = [
    beam_panel.PANEL,
    rule_drawing_panel.PANEL,
    why_not_panel.PANEL,
    edits_panel.PANEL,
    complexity_panel.PANEL,
    weights_panel.PANEL,
    used_rules_panel.PANEL,
    rule_panel.PANEL,
    rule_costs_panel.PANEL,
]

ACTIONS: list[ActionSpec] = [
    *file_actions.ACTIONS,
    *save_actions.ACTIONS,
    *export_actions.ACTIONS,
    *undo_actions.ACTIONS,
    *rule_actions.ACTIONS,
    *model_actions.ACTIONS,
    *result_actions.ACTIONS,
    *decode_actions.ACTIONS,
    *step_actions.ACTIONS,
    *help_actions.ACTIONS,
]
