"""Which rows the conversation has, given what the user has unfolded."""

from enum import IntEnum

from brimful.model.item import Item
from brimful.model.part import Kind
from brimful.model.report import CompactionView, Report
from brimful.model.turn import Turn, turn_of
from brimful.services.session import conversation


class Role(IntEnum):
    """In the order in which they stand before the same item."""

    TURN = 0
    BACKGROUND = 1  # one row for all that the client added unseen during a turn
    COMPACTION = 2
    ITEM = 3


_ROLES = len(Role)


def key_of(role: Role, index: int) -> int:
    """A row's key stays the same while the session grows, and keys rise down the page."""
    return index * _ROLES + role


def parts_of(key: int) -> tuple[Role, int]:
    index, role = divmod(key, _ROLES)
    return Role(role), index


class _Contents:
    """A turn's rows. They are only added to as it grows, since one turn can be very long."""

    def __init__(self, report: Report, turn: Turn) -> None:
        self._prompt = {item.index for item in conversation.prompt_items(report, turn)}
        self._stop = turn.start
        self.spoken: list[int] = []
        self.background: list[int] = []  # the indexes of items

    def catch_up(self, report: Report, turn: Turn) -> None:
        if self._stop == turn.stop:
            return
        fresh, self._stop = report.items[self._stop : turn.stop], turn.stop
        item_role = int(Role.ITEM)
        indexes = (item.index for item in conversation.spoken(fresh))
        self.spoken += [n * _ROLES + item_role for n in indexes if n not in self._prompt]
        marked = {view.request for view in report.compactions}  # their summaries are read there
        self.background += [
            item.index
            for item in conversation.background(fresh)
            if not (item.first in marked and item.kind is Kind.SUMMARY)
        ]


class Rows:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.unfolded: set[int] = set()  # keys
        self.whole: set[int] = set()  # the keys of those whose long text is not cut short
        self.sought: dict[int, str] = {}  # the words that a search found in a row
        self.compactions: dict[int, CompactionView] = {}  # by key
        self._cuts: dict[int, list[int]] = {}  # their keys, by the number of their turn
        self._contents: dict[int, _Contents] = {}
        self._take(report, max(0, len(report.turns) - 1))

    def continues(self, report: Report) -> bool:
        """Whether a report only adds to the last one. A replaced transcript starts afresh."""
        old, new = self.report, report
        if len(new.items) < len(old.items) or len(new.turns) < len(old.turns):
            return False
        if old.turns and old.turns[0].prompt != new.turns[0].prompt:
            return False
        return not old.items or old.items[-1].digest == new.items[len(old.items) - 1].digest

    def update(self, report: Report) -> None:
        self._take(report, len(self.report.turns))

    def _take(self, report: Report, first_new: int) -> None:
        """A turn that has just begun is unfolded, so that a live session can be watched."""
        self.report = report
        self.unfolded.update(key_of(Role.TURN, turn.start) for turn in report.turns[first_new:])
        # The last compaction's summary may have been written since, which moves its mark.
        settled = list(self.compactions.items())[:-1]
        self.compactions, self._cuts = dict(settled), {}
        for view in report.compactions[len(settled) :] if report.turns else ():
            place = conversation.place_of(report, view)
            self.compactions[key_of(Role.COMPACTION, place)] = view
        for key in self.compactions:
            self._cuts.setdefault(self.turn(key).number, []).append(key)

    def turn(self, key: int) -> Turn:
        return turn_of(self.report.turns, key // _ROLES)

    def _contents_of(self, turn: Turn) -> _Contents:
        if turn.number not in self._contents:
            self._contents[turn.number] = _Contents(self.report, turn)
        contents = self._contents[turn.number]
        contents.catch_up(self.report, turn)
        return contents

    def background(self, turn: Turn) -> list[Item]:
        return [self.report.items[index] for index in self._contents_of(turn).background]

    def keys(self) -> list[int]:
        found: list[int] = []
        for turn in self.report.turns:
            found.append(key := turn.start * _ROLES)
            inside = self._cuts.get(turn.number, [])
            if key in self.unfolded:
                contents = self._contents_of(turn)
                inside = inside + contents.spoken
                if contents.background:
                    inside.append(group := key_of(Role.BACKGROUND, turn.start))
                    if group in self.unfolded:
                        inside += [key_of(Role.ITEM, index) for index in contents.background]
            found += sorted(inside)
        return found

    def fold_all(self, unfold: bool) -> None:
        turns = {key_of(Role.TURN, turn.start) for turn in self.report.turns}
        self.unfolded = self.unfolded | turns if unfold else set()

    def _compaction_showing(self, item: Item) -> int | None:
        for key, view in self.compactions.items():
            if view.request == item.first and item in conversation.summary_items(self.report, view):
                return key
        return None

    def reveal(self, index: int) -> int:
        """Unfold what hides an item, and give the key of the row that holds it."""
        report = self.report
        item = conversation.call_of(report.items, report.items[index])
        turn = turn_of(report.turns, item.index)
        key, head = key_of(Role.ITEM, item.index), key_of(Role.TURN, turn.start)
        if item in conversation.prompt_items(report, turn):
            key = head
        elif (cut := self._compaction_showing(item)) is not None:
            key = cut
        elif conversation.background([item]):
            self.unfolded.add(key_of(Role.BACKGROUND, turn.start))
        self.unfolded |= {head, key}
        return key
