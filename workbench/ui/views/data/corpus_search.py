"""Steps through the pairs that have some words or labels, or that a rule came from."""

import time
from collections.abc import Iterator

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QLabel, QLineEdit, QWidget

from engine.extract.origins import Origin, origins
from engine.grammar import Rule
from engine.grammar.typesetting import typeset_rule
from workbench.session.session import Session
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.layouts import create_panel, create_row

_DEBOUNCE_MS = 200
_SLICE_SECONDS = 0.015


class CorpusSearch(QWidget):
    match_found = Signal(int, object, object)
    """Carries a pair's index and, in a search for a rule, the rule and its `Origin`."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.query, self.count = QLineEdit(clearButtonEnabled=True), QLabel()
        self.query.setPlaceholderText("Find, such as  PP target:mit*")
        self.previous = create_action(
            self, "&Previous Match", lambda: self._move_to_match(-1), "Shift+F3", "chevron-up"
        )
        self.next = create_action(
            self, "&Next Match", lambda: self._move_to_match(1), "F3", "chevron-down"
        )
        widgets = (
            self.query,
            self.count,
            create_tool_button(self.previous),
            create_tool_button(self.next),
        )
        create_panel(create_row(*widgets, stretch=self.query), self, margin=0)
        self._debounce_timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self._find_words)
        # A frequent rule has thousands of origins, so the search runs in time slices.
        self._slice_timer = QTimer(self, interval=0)
        self._slice_timer.timeout.connect(self._search_time_slice)
        self.query.textEdited.connect(lambda: self._debounce_timer.start())
        self.query.returnPressed.connect(
            lambda: (
                self._find_words() if self._debounce_timer.isActive() else self._move_to_match(1)
            )
        )
        session.corpus.changed.connect(self.clear)
        self.clear()

    @property
    def is_searching(self) -> bool:
        return self._debounce_timer.isActive() or self._slice_timer.isActive()

    def clear(self) -> None:
        self.query.clear()
        self._start_search(None, [])

    def find_rule(self, rule: Rule, binarization: str) -> None:
        corpus = self._session.corpus
        if corpus.concordance:
            searched_corpus = corpus.get_binarized_corpus(binarization) or corpus.content
            self._pending_origins: Iterator[Origin | None] = origins(
                searched_corpus, corpus.concordance, rule, "none"
            )
            self.query.setText(typeset_rule(rule))
            self.query.setCursorPosition(0)
            self._start_search(rule, [])

    def _find_words(self) -> None:
        concordance, text = self._session.corpus.concordance, self.query.text()
        self._start_search(
            None, concordance.find(text).tolist() if concordance and text.strip() else []
        )

    def _start_search(self, rule: Rule | None, pairs: list[int]) -> None:
        self._rule, self._pairs, self._match_index = rule, pairs, -1
        self._origins: dict[int, Origin] = {}
        self._debounce_timer.stop()
        (self._slice_timer.start if rule else self._slice_timer.stop)()
        self._move_to_match(1)

    def _search_time_slice(self) -> None:
        deadline = time.perf_counter() + _SLICE_SECONDS
        for origin in self._pending_origins:
            if origin:
                self._origins[origin.pair] = origin
                self._pairs.append(origin.pair)
            if time.perf_counter() > deadline:
                break
        else:
            self._slice_timer.stop()
        self._move_to_match(int(self._match_index < 0))

    def _move_to_match(self, offset: int) -> None:
        match_count = len(self._pairs)
        if offset and match_count:
            self._match_index = (self._match_index + offset) % match_count
            pair = self._pairs[self._match_index]
            self.match_found.emit(pair, self._rule, self._origins.get(pair))
        text = f"{self._match_index + 1:,} of {match_count:,}" if match_count else "no pair"
        self.count.setText(f"{text}{'…' * self.is_searching}" if self.query.text().strip() else "")
        for action in self.previous, self.next:
            action.setEnabled(match_count > 0)
