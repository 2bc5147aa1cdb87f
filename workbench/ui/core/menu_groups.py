"""The groups of the menus, in their order."""

from enum import StrEnum


class MenuGroup(StrEnum):
    """A value lists the titles of a menu and of any submenu, and then the name of the group."""

    PROJECTS = "&File/projects"
    RECENT = "&File/Open R&ecent/paths"
    EXAMPLES = "&File/Open an E&xample/examples"
    SAVE = "&File/save"
    OPEN = "&File/open"
    EXPORT = "&File/Expor&t/export"
    QUIT = "&File/quit"
    UNDO = "&Edit/undo"
    RULE = "&Edit/rule"
    EDITS = "&Edit/edits"
    FIND = "&Edit/find"
    JOBS = "&Model/jobs"
    MODEL = "&Model/model"
    INPUT_BINARIZATION = "&Model/&Binarize Input Trees/directions"
    RULE_BINARIZATION = "&Model/Binarize the &Rules/schemes"
    DECODE = "&Decode/decode"
    INPUT = "&Decode/input"
    STEP = "&Step/step"
    STEP_OVER = "&Step/over"
    BREAKPOINTS = "&Step/breakpoints"
    PAGE = "&Page/commands"
    """The shell fills this group with the commands of the current view."""
    PALETTE = "&View/palette"
    WORKSPACES = "&View/workspaces"
    NAVIGATION = "&View/navigation"
    VIEWS = "&View/&Go to/views"
    PANELS = "&View/Pa&nels/panels"
    PRESENTATION = "&View/&Presentation/presentation"
    LAYOUT = "&View/layout"
    THEMES = "&View/&Theme/themes"
    HELP = "&Help/help"
    LESSONS = "&Help/&Lessons/lessons"
    LESSON_STEPS = "&Help/&Lessons/steps"
    ABOUT = "&Help/about"

    @property
    def menu_titles(self) -> tuple[str, ...]:
        return tuple(self.split("/")[:-1])
