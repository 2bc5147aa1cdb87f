"""Every change to the rules, the weights and the alignments, each of which can be switched off."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import starmap

from engine.corpus.links import Link
from engine.grammar import Rule
from workbench.session.corpus_document import CorpusDocument
from workbench.session.model_edits import ModelEdits
from workbench.session.model_state import ModelState
from workbench.session.project_state import ProjectState
from workbench.workers.signals import create_signal


@dataclass(frozen=True)
class RuleChange:
    rule: Rule
    is_disabled: bool


@dataclass(frozen=True)
class WeightChange:
    name: str
    weight: float


@dataclass(frozen=True)
class LinkChange:
    pair_index: int
    link: Link
    is_added: bool
    words: tuple[str, str]


type Change = RuleChange | WeightChange | LinkChange


class ChangeList:
    """A change that is switched off is reverted, and stays listed until the project is closed."""

    changed = create_signal()

    def __init__(
        self, project: ProjectState, model: ModelState, edits: ModelEdits, corpus: CorpusDocument
    ) -> None:
        self._edits, self._corpus = edits, corpus
        self.entries: list[tuple[Change, bool]] = []
        """Each change, oldest first, and whether it is applied."""
        self._inactive_changes: dict[Hashable, Change] = {}
        project.opened.connect(self._clear_inactive_changes)
        corpus.changed.connect(self._clear_inactive_links)
        for signal in model.edits_changed, corpus.pair_edited, corpus.undo_stack.clean_changed:
            signal.connect(self._update_entries)

    @property
    def applied_count(self) -> int:
        return sum(is_applied for _, is_applied in self.entries)

    def set_applied(self, change: Change, is_applied: bool) -> None:
        """Apply or revert `change`, as an undoable command."""
        self._inactive_changes[_get_key(change)] = change
        edits, text = self._edits.current, f"Switch an Edit {'On' if is_applied else 'Off'}"
        match change:
            case WeightChange(name, weight):
                edits = edits.with_weight(name, weight if is_applied else None)
            case RuleChange(rule, _) if not is_applied:
                edits = edits.without(rule)
            case RuleChange(rule, is_disabled):
                edits = edits.disabling(rule) if is_disabled else edits.adding(rule)
            case LinkChange(pair_index, link, is_added, _):
                if (link in self._corpus.content[pair_index].links) != (is_added == is_applied):
                    self._corpus.toggle_link(pair_index, link)
        self._edits.push_edits(text, edits)

    def _list_applied_changes(self) -> list[Change]:
        edits, corpus = self._edits.current, self._corpus
        return [
            *(RuleChange(rule, False) for rule in edits.added),
            *(RuleChange(rule, True) for rule in edits.disabled),
            *(WeightChange(*entry) for entry in edits.weights.items()),
            *starmap(self._create_link_change, sorted(corpus.unsaved_links)),
        ]

    def _create_link_change(self, pair_index: int, link: Link) -> LinkChange:
        pair = self._corpus.content[pair_index]
        words = pair.source[link[0]], pair.target[link[1]]
        return LinkChange(pair_index, link, link in pair.links, words)

    def _update_entries(self) -> None:
        entries = {key: (change, False) for key, change in self._inactive_changes.items()}
        entries |= {_get_key(change): (change, True) for change in self._list_applied_changes()}
        ordered_keys = dict.fromkeys([*(_get_key(change) for change, _ in self.entries), *entries])
        self.entries = [entries[key] for key in ordered_keys if key in entries]
        self.changed.emit()

    def _clear_inactive_changes(self) -> None:
        self._inactive_changes = {}
        self._update_entries()

    def _clear_inactive_links(self) -> None:
        self._inactive_changes = {
            key: change
            for key, change in self._inactive_changes.items()
            if not isinstance(change, LinkChange)
        }
        self._update_entries()


def _get_key(change: Change) -> Hashable:
    """Return what `change` changes. A later change with the same key replaces it."""
    match change:
        case RuleChange(rule, _):
            return rule.sides
        case WeightChange(name, _):
            return name
        case LinkChange(pair_index, link, _, _):
            return pair_index, link
