"""The toolbar: the project, the input, the decoder, the step buttons and the edits."""

from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from workbench.ui.components.input_box import InputBox
from workbench.ui.components.project_files import ProjectFiles
from workbench.ui.components.search_settings import SearchSettings
from workbench.ui.core.context import ActionSpec, WindowContext, has_grammar
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.widgets.controls import create_tool_button
from workbench.ui.widgets.layouts import create_column, create_panel, create_row
from workbench.ui.widgets.popover import Popover
from workbench.ui.widgets.theme import get_theme_colors

_OPEN_ACTION_IDS = {
    "Corpus": "file.open_corpus",
    "System": "file.open_system",
    "Grammar": "file.open_grammar",
    "Language model": "file.open_lm",
    "Weights": "file.open_weights",
    "Parser": "file.open_parser",
    "Input": "file.open_input",
}
_STEP_ACTION_IDS = "step.first", "step.back", "step.forward", "step.over", "step.last", "step.play"


class Toolbar(QWidget):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context, self._session = context, context.session
        self.input = InputBox("Type a sentence, or a tree such as (S (NP I) (VP ran))")
        self.settings = SearchSettings(context.session)
        self.settings_popover = Popover(self, self.settings)
        self.project_files = ProjectFiles(
            context.session,
            {
                heading: context.actions[action_id]
                for heading, action_id in _OPEN_ACTION_IDS.items()
            },
        )
        self.project_popover = self._create_project_popover()
        self._add_actions()
        self.buttons = {
            action_id: create_tool_button(context.actions[action_id], with_text=has_text)
            for action_ids, has_text in (
                (("project.files", "decode.settings", "sidebar.edits"), True),
                (("decode.correct_tree", "decode.run", *_STEP_ACTION_IDS), False),
                (("palette.open", "presentation.toggle"), False),
            )
            for action_id in action_ids
        }
        for button in self.buttons.values():
            button.setAutoRaise(True)
        get_button = self.buttons.__getitem__
        layout = create_row(
            get_button("project.files"),
            self.input,
            *map(get_button, ("decode.correct_tree", "decode.settings", "decode.run")),
            _create_separator(),
            *map(get_button, _STEP_ACTION_IDS),
            _create_separator(),
            *map(get_button, ("sidebar.edits", "palette.open", "presentation.toggle")),
            stretch=self.input,
        )
        layout.setSpacing(2)
        create_panel(layout, self, margin=4)

        self.input.submitted.connect(self._submit_input)
        self.settings.beam.returnPressed.connect(self.settings_popover.hide)
        context.session.decode_controller.source_changed.connect(self._show_source)
        context.state_changed.connect(self._update_button_texts)

    def paintEvent(self, event: QPaintEvent) -> None:
        QPainter(self).fillRect(0, self.height() - 1, self.width(), 1, get_theme_colors().grid_line)

    def _create_project_popover(self) -> Popover:
        actions = self._context.get_actions("file.open", "file.save", "model.train")
        buttons = [create_tool_button(action, with_text=True) for action in actions]
        content = create_column(self.project_files, create_row(*buttons, None))
        popover = Popover(self, create_panel(content, margin=0))
        for signal in self.project_files.itemActivated, *(button.clicked for button in buttons):
            signal.connect(popover.hide)
        return popover

    def _add_actions(self) -> None:
        actions = self._context.actions
        for spec in (
            ActionSpec(
                "project.files",
                "Project &Files…",
                MenuGroup.PROJECTS,
                lambda _: self.project_popover.open_at_action(actions["project.files"]),
                short_title="Project ▾",
                tool_tip="List the open files",
            ),
            ActionSpec(
                "decode.run",
                "&Decode",
                MenuGroup.DECODE,
                lambda _: self._submit_input(),
                "Ctrl+Shift+Return",
                icon="cog-play-outline",
                tool_tip="Decode the input",
                is_enabled=has_grammar,
            ),
            ActionSpec(
                "decode.settings",
                "Decoder &Settings…",
                MenuGroup.DECODE,
                lambda _: self.settings_popover.open_at_action(actions["decode.settings"]),
                "Ctrl+,",
                tool_tip="Choose the decoder, its pruning and its parsing options",
            ),
            ActionSpec(
                "decode.edit_input",
                "&Edit Input",
                MenuGroup.INPUT,
                lambda _: self.input.edit_source(),
                "F2",
            ),
        ):
            self._context.add_action(spec)

    def _submit_input(self) -> None:
        self.input.clearFocus()
        if self.input.selected_entry:
            self._session.selection.request_input(self.input.currentIndex())
        else:
            self._session.selection.request_source(self.input.source)

    def _show_source(self) -> None:
        controller = self._session.decode_controller
        self.input.set_entries(self._session.inputs)
        if controller.input_index is None:
            self.input.setCurrentIndex(-1)
            self.input.show_text(controller.typed_source)
        else:
            self.input.show_entry(controller.input_index)

    def _update_button_texts(self) -> None:
        model, edit_count = self._session.model_state, self._session.change_list.applied_count
        beam_text = "" if model.beam is None else f" · k {model.beam or '∞'}"
        actions = self._context.actions
        actions["decode.settings"].setIconText(f"{model.decoder.title}{beam_text} ▾")
        actions["sidebar.edits"].setIconText(f"Edits {edit_count}")


def _create_separator() -> QFrame:
    separator = QFrame(frameShape=QFrame.Shape.VLine, frameShadow=QFrame.Shadow.Sunken)
    separator.setFixedWidth(9)
    return separator
