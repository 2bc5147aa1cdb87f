"""The sidebar's Why not panel, which follows the current input."""

from workbench.ui.components.why_not_page import WhyNotPage
from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import PanelSpec
from workbench.workers.process import Failed


class WhyNotPanel(WhyNotPage):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context.session)
        self._context, self._controller = context, context.session.decode_controller
        self.time_requested.connect(self._go_to_time)
        self.beam_requested.connect(lambda beam: context.session.update_decoding(beam=beam))
        self.target_edit.textChanged.connect(self._store_target)
        self._controller.result_changed.connect(self._follow_result)

    def showEvent(self, event: object) -> None:
        super().showEvent(event)
        self._controller.prepare_for_edits()

    def _follow_result(self) -> None:
        controller = self._controller
        if _has_outcome(self._context):
            forced_target = controller.position.forced_target
            self.load_source(
                controller.source, controller.words, controller.reference, forced_target
            )
            self._store_target()
            if self.isVisible():
                controller.prepare_for_edits()

    def _store_target(self) -> None:
        self._controller.set_forced_target(self.typed_target)

    def _go_to_time(self, time: int) -> None:
        self._context.show_view("search")
        self._context.show_panel("beam")
        self._context.timeline.path_box.setCurrentIndex(1)
        self._context.timeline.go_to_time(time)


def _has_outcome(context: WindowContext) -> bool:
    controller = context.session.decode_controller
    return bool(controller.result) or not isinstance(controller.failure, Failed | None)


PANEL = PanelSpec("why_not", "Why not", "upper", WhyNotPanel, _has_outcome, fills_sidebar=True)
