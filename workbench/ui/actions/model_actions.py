"""The actions that train, tune and transform the model, and translate a file with it."""

from functools import partial

from engine.core.errors import EspalierError
from engine.grammar.grammar import LEARNED_BINARIZATION, TREE_BINARIZATIONS
from engine.transform.schemes import FOR_GRAMMARS, SCHEMES
from workbench.project import Decoding, ModelFiles, Project
from workbench.training.development import read_development_table
from workbench.tuning import Tuning
from workbench.ui.core.context import ActionSpec, WindowContext, has_grammar
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.dialogs.train_dialog import TrainDialog
from workbench.ui.dialogs.translate_dialog import TranslateDialog
from workbench.ui.dialogs.tune_dialog import TuneDialog
from workbench.ui.dialogs.tuning_window import TuningWindow
from workbench.ui.widgets.prompts import open_dialog, prompt_for_input_file


def _add_plugin(context: WindowContext) -> None:
    model = context.session.model_state
    prompt_for_input_file(
        context.window,
        "Add a Plugin",
        lambda path: model.set_plugins([*model.files.plugins, path]),
        "Python files (*.py)",
    )


class _Trainer:
    """Keeps its dialog, which reopens with the entered values after a failure or a cancel."""

    def __init__(self, context: WindowContext) -> None:
        self._context = context
        self._dialog: TrainDialog | None = None
        self._dialog_state: object = None

    def open_dialog(self) -> None:
        session = self._context.session
        state = session.project.corpus, session.project.training, session.file
        if self._dialog is None or self._dialog_state != state:
            is_plain = bool(len(session.corpus)) and not session.corpus.has_trees
            directory = session.file.parent if session.file else None
            self._dialog = TrainDialog(self._context.window, session.project, directory, is_plain)
            self._dialog_state = state
            self._dialog.accepted.connect(partial(self._start_training, self._dialog))
        self._dialog.open()

    def _start_training(self, dialog: TrainDialog) -> None:
        session = self._context.session
        assert dialog.directory_field.path
        # The open input belongs to the open corpus, and may not match another.
        is_same_corpus = dialog.get_corpus_files() == session.project.corpus
        test_files = Decoding().with_files_of(session.project.decode)
        template = Project(decode=test_files) if is_same_corpus else Project()
        training_arguments = (
            dialog.directory_field.path,
            dialog.extraction.get_settings(),
            dialog.get_order(),
            template,
        )

        def train_model() -> None:
            # Saving the alignments may have given them a new file.
            session.train_model(
                (is_same_corpus and session.project.corpus) or dialog.get_corpus_files(),
                *training_arguments,
                development_set,
                tune_weights,
                reordering,
                text_options=dialog.get_text_options(),
                data=data,
                development_columns=dialog.dev_columns.get_columns(),
            )

        def tune_weights(model: ModelFiles) -> None:
            record = session.project.training
            if (development_set or data.holdout) and model.weights and record and record.dev_source:
                self._context.get_component(create_tuning_window).start(
                    model,
                    Decoding(record.dev_source),
                    record.dev_references,
                    model.weights,
                    Tuning(),
                    on_finished=translate_test_set,
                )

        def translate_test_set() -> None:
            if data.holdout:
                session.translation.translate_file(session.project.decode, 1)

        data = dialog.get_data_settings()
        development_set, reordering = dialog.get_development_set(), dialog.learns_reordering()
        session.confirm_discard_all(train_model)


def create_tuning_window(context: WindowContext) -> TuningWindow:
    return TuningWindow(context.window, context.session)


def _tune_weights(context: WindowContext) -> None:
    def start_tuning() -> None:
        assert dialog.output.path
        source, *references = (f.path for f in (dialog.input, *dialog.references) if f.path)
        if dialog.columns.is_table:
            try:
                table = read_development_table(source, dialog.columns.get_columns())
            except EspalierError as error:
                session.report_error(str(error))
                return
            (directory := session.allocate_scratch_path()).mkdir()
            source, *references = table.write(directory)
        decoding = session.project.decode.with_files_of(Decoding(source))
        context.get_component(create_tuning_window).start(
            session.model, decoding, references, dialog.output.path, dialog.get_settings(decoding)
        )

    session = context.session
    dialog = TuneDialog(context.window, session.file.parent if session.file else None)
    open_dialog(dialog, start_tuning)


def _translate_file(context: WindowContext) -> None:
    session = context.session
    dialog = TranslateDialog(context.window, session.project.decode, session.model_state.decoder)
    open_dialog(
        dialog,
        lambda: session.translation.translate_file(
            dialog.get_settings(), dialog.nbest.value(), dialog.unique.isChecked()
        ),
    )


def _create_input_binarization_spec(direction: str) -> ActionSpec:
    def is_enabled(context: WindowContext) -> bool:
        grammar = context.session.grammar
        return grammar is not None and (direction != LEARNED_BINARIZATION or bool(grammar.splits))

    def is_checked(context: WindowContext) -> bool:
        grammar = context.session.grammar
        return direction == ("none" if grammar is None else grammar.provenance.tree_binarization)

    return ActionSpec(
        f"model.binarize_input.{direction}",
        direction,
        MenuGroup.INPUT_BINARIZATION,
        lambda context: context.session.model_state.set_input_binarization(direction),
        is_enabled=is_enabled,
        is_checked=is_checked,
    )


def _create_scheme_spec(scheme: str) -> ActionSpec:
    return ActionSpec(
        f"model.binarize_rules.{scheme}",
        SCHEMES[scheme].title,
        MenuGroup.RULE_BINARIZATION,
        lambda context: context.session.transforms.apply_scheme(scheme),
        is_enabled=has_grammar,
    )


ACTIONS = (
    ActionSpec(
        "model.train",
        "&Train…",
        MenuGroup.JOBS,
        lambda context: context.get_component(_Trainer).open_dialog(),
        "Ctrl+T",
        icon="school-outline",
    ),
    ActionSpec(
        "model.tune",
        "T&une the Weights…",
        MenuGroup.JOBS,
        _tune_weights,
        "Ctrl+U",
        icon="tune",
        is_enabled=has_grammar,
    ),
    ActionSpec(
        "model.translate",
        "Translate a &File…",
        MenuGroup.JOBS,
        _translate_file,
        "Ctrl+R",
        icon="translate",
        is_enabled=has_grammar,
    ),
    ActionSpec(
        "model.cancel",
        "&Cancel the Running Job",
        MenuGroup.JOBS,
        lambda context: context.session.cancel_jobs(),
        "Escape",
        icon="close",
        short_title="Cancel",
        is_enabled=lambda context: context.session.is_busy,
    ),
    ActionSpec(
        "model.invert",
        "&Invert",
        MenuGroup.MODEL,
        lambda context: context.session.grammar_document.invert_direction(),
        "Ctrl+Shift+I",
        icon="swap-horizontal",
        tool_tip="Translate in the other direction, with the same rules",
        is_enabled=lambda context: has_grammar(context) and not context.session.text.has_errors,
        is_checked=lambda context: context.session.project.model.invert,
    ),
    ActionSpec(
        "model.close_lm",
        "Use &No Language Model",
        MenuGroup.MODEL,
        lambda context: context.session.model_state.load_language_model(None),
        is_enabled=lambda context: context.session.project.model.lm,
    ),
    ActionSpec(
        "model.close_weights",
        "Use the &Default Weights",
        MenuGroup.MODEL,
        lambda context: context.session.edits.load_weights(None),
        is_enabled=lambda context: context.session.project.model.weights,
    ),
    ActionSpec("model.add_plugin", "Add a Plu&gin…", MenuGroup.MODEL, _add_plugin),
    ActionSpec(
        "model.remove_plugins",
        "Use No Plugins",
        MenuGroup.MODEL,
        lambda context: context.session.model_state.set_plugins(()),
        is_enabled=lambda context: context.session.project.model.plugins,
    ),
    ActionSpec(
        "model.learn_parser",
        "Learn a &Parser from the Corpus",
        MenuGroup.MODEL,
        lambda context: context.session.model_state.learn_parser(),
        is_enabled=lambda context: context.session.corpus.has_trees,
    ),
    *map(_create_input_binarization_spec, (*TREE_BINARIZATIONS, LEARNED_BINARIZATION)),
    *map(_create_scheme_spec, FOR_GRAMMARS),
)
