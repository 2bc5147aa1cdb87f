"""The actions that drive the current view's stepper, and that use the search's breakpoints."""

from collections.abc import Callable

from workbench.ui.core.context import ActionSpec, WindowContext
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.debugger.breakpoint_list import BreakpointList
from workbench.ui.widgets.popover import Popover
from workbench.ui.widgets.stepper import Stepper


def create_breakpoint_list(context: WindowContext) -> BreakpointList:
    return BreakpointList(context.session, context.timeline)


def create_breakpoint_popover(context: WindowContext) -> Popover:
    return Popover(context.window, context.get_component(create_breakpoint_list))


def _can_go_back(stepper: Stepper) -> bool:
    return stepper.step > 0


def _can_go_forward(stepper: Stepper) -> bool:
    return stepper.step < stepper.last_step


def _create_step_spec(
    name: str,
    title: str,
    shortcut: str,
    icon: str,
    move: Callable[[Stepper], None],
    can_move: Callable[[Stepper], bool],
    menu: MenuGroup = MenuGroup.STEP,
) -> ActionSpec:
    return ActionSpec(
        f"step.{name}",
        title,
        menu,
        lambda context: move(context.stepper) if context.stepper else None,
        shortcut,
        icon=icon,
        is_enabled=lambda context: context.stepper and can_move(context.stepper),
    )


def _create_breakpoint_spec(
    name: str, title: str, shortcut: str, icon: str, use: Callable[[BreakpointList], None]
) -> ActionSpec:
    return ActionSpec(
        f"breakpoints.{name}",
        title,
        MenuGroup.BREAKPOINTS,
        lambda context: use(context.get_component(create_breakpoint_list)),
        shortcut,
        icon=icon,
        is_enabled=_is_stepping_search,
    )


def _is_stepping_search(context: WindowContext) -> bool:
    return context.stepper is context.timeline


def _open_breakpoint_list(context: WindowContext) -> None:
    popover = context.get_component(create_breakpoint_popover)
    popover.open_at_action(context.actions["breakpoints.list"])


ACTIONS = (
    _create_step_spec(
        "first", "&First Step", "Home", "page-first", lambda stepper: stepper.go_to(0), _can_go_back
    ),
    _create_step_spec(
        "back",
        "Step &Back",
        "Left",
        "chevron-left",
        lambda stepper: stepper.step_by(-1),
        _can_go_back,
    ),
    _create_step_spec(
        "forward",
        "&Step",
        "Right",
        "chevron-right",
        lambda stepper: stepper.step_by(1),
        _can_go_forward,
    ),
    _create_step_spec(
        "last",
        "&Last Step",
        "End",
        "page-last",
        lambda stepper: stepper.go_to(stepper.last_step),
        _can_go_forward,
    ),
    ActionSpec(
        "step.play",
        "&Play or Pause",
        MenuGroup.STEP,
        lambda context: context.stepper.toggle_playback() if context.stepper else None,
        "Space",
        icon="play-pause",
        is_enabled=lambda context: context.stepper and context.stepper.last_step,
        is_checked=lambda context: context.stepper and context.stepper.is_playing,
    ),
    _create_step_spec(
        "over",
        "Step O&ver",
        "F10",
        "debug-step-over",
        lambda stepper: stepper.step_over(1),
        lambda stepper: stepper.can_step_over and _can_go_forward(stepper),
        MenuGroup.STEP_OVER,
    ),
    _create_step_spec(
        "back_over",
        "Step Back Over",
        "Shift+F10",
        "",
        lambda stepper: stepper.step_over(-1),
        lambda stepper: stepper.can_step_over and _can_go_back(stepper),
        MenuGroup.STEP_OVER,
    ),
    _create_step_spec(
        "switch_path",
        "S&witch Best Derivation / All Steps",
        "Ctrl+Shift+W",
        "",
        lambda stepper: stepper.switch_path(),
        lambda stepper: stepper.path_box.count() > 1,
        MenuGroup.STEP_OVER,
    ),
    _create_breakpoint_spec(
        "run",
        "Run to the Next Brea&kpoint",
        "F5",
        "debug-step-into",
        lambda breakpoints: breakpoints.run_to_breakpoint(1),
    ),
    _create_breakpoint_spec(
        "run_back",
        "Run Back to a Breakp&oint",
        "Shift+F5",
        "debug-step-out",
        lambda breakpoints: breakpoints.run_to_breakpoint(-1),
    ),
    _create_breakpoint_spec(
        "toggle_rule", "Break on This R&ule", "F9", "", BreakpointList.toggle_rule_breakpoint
    ),
    ActionSpec(
        "breakpoints.list",
        "Breakpoin&ts…",
        MenuGroup.BREAKPOINTS,
        _open_breakpoint_list,
        "Shift+F9",
        icon="rhombus-outline",
        is_enabled=_is_stepping_search,
    ),
)
