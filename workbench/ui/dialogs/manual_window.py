"""A window that shows the pages of the manual, and searches them."""

import re
from importlib import resources
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QTextBlock, QTextCursor, QTextTable
from PySide6.QtWidgets import QLineEdit, QListWidget, QTextBrowser, QWidget

from workbench.ui.widgets.layouts import create_column, create_panel, create_splitter
from workbench.ui.widgets.theme import get_theme_colors

_FIRST_PAGES = ("tour.md", "window.md", "own-data.md", "notation.md")


class ManualWindow(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Espalier Manual")
        self._directory = Path(str(resources.files("workbench.manual")))
        names = dict.fromkeys(
            [*_FIRST_PAGES, *sorted(path.name for path in self._directory.glob("*.md"))]
        )
        self._texts = {name: (self._directory / name).read_text("utf-8") for name in names}
        self.query = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.contents, self.browser = QListWidget(), QTextBrowser(openLinks=False)
        self.contents.setWordWrap(True)
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.addItems(
            [text.partition("\n")[0].lstrip("# ") for text in self._texts.values()]
        )
        self.browser.setSearchPaths([str(self._directory)])
        self.browser.document().setDocumentMargin(14)
        index_panel = create_panel(create_column(self.query, self.contents), margin=0)
        splitter = create_splitter(Qt.Orientation.Horizontal, (index_panel, 1), (self.browser, 4))
        create_panel(create_column(splitter), self)
        self.resize(parent.size() * 0.92)
        self.contents.currentRowChanged.connect(self._show_current_page)
        self.browser.anchorClicked.connect(self.follow_link)
        self.query.textChanged.connect(self._filter_pages)
        self.query.returnPressed.connect(self._find_next_match)
        self.contents.setCurrentRow(0)

    def bring_to_front(self) -> None:
        self.show()
        self.raise_()
        self.activateWindow()

    def follow_link(self, url: QUrl) -> None:
        if not url.isRelative():
            QDesktopServices.openUrl(url)
            return
        if url.path() in self._texts:
            self.contents.setCurrentRow(list(self._texts).index(url.path()))
        block = self.browser.document().begin()
        while url.fragment() and block.isValid():
            if block.blockFormat().headingLevel() and _get_anchor(block) == url.fragment():
                self.browser.moveCursor(QTextCursor.MoveOperation.End)  # Puts the heading on top.
                self.browser.setTextCursor(QTextCursor(block))
                break
            block = block.next()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._show_current_page()

    def _show_current_page(self) -> None:
        self.browser.setMarkdown(list(self._texts.values())[self.contents.currentRow()])
        for frame in self.browser.document().rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                table_format = frame.format()
                table_format.setCellPadding(4)
                table_format.setBorderBrush(get_theme_colors().grid_line)
                frame.setFormat(table_format)
        self._find_next_match()

    def _filter_pages(self, query: str) -> None:
        matches = [query.casefold() in text.casefold() for text in self._texts.values()]
        for row_index, is_match in enumerate(matches):
            self.contents.setRowHidden(row_index, not is_match)
        if any(matches) and not matches[self.contents.currentRow()]:
            self.contents.setCurrentRow(matches.index(True))
        self.browser.moveCursor(QTextCursor.MoveOperation.Start)
        self._find_next_match()

    def _find_next_match(self) -> None:
        if (query := self.query.text()) and not self.browser.find(query):
            self.browser.moveCursor(QTextCursor.MoveOperation.Start)
            self.browser.find(query)


def _get_anchor(heading: QTextBlock) -> str:
    """Return the fragment by which Markdown links refer to `heading`."""
    return re.sub(r"[^\w\- ]", "", heading.text().lower()).replace(" ", "-")
