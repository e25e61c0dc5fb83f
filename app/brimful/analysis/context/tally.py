"""The composition alone, resumed from a few numbers. The status line has time for no more.

Between two requests the evidence only adds to the composition. So the composition at one request,
with the rows since, gives the present one. Whatever takes items out raises NeedsPast.
"""

from collections.abc import Sequence

from msgspec import Struct

from brimful.analysis.context.composition import Composition
from brimful.analysis.context.evidence import Evidence
from brimful.model.catalog import sizing_of
from brimful.model.events import Boundary, NeedsPast, Row
from brimful.model.item import CATEGORIES, Category
from brimful.model.part import Kind
from brimful.model.request import Request

_THINKING = CATEGORIES.index(Category.THINKING)


class Snapshot(Struct, frozen=True, array_like=True):
    """The composition just after the first row of a response. It holds no text."""

    ref: int
    id: str | None
    tokens: tuple[int, ...]  # by category; none where the cycle's start was not read
    cleared: int
    ratios: tuple[float, ...]  # the estimator's calibration


class Tally(Evidence):
    """Takes the rows from `since` on, or else from a compaction or the top of the file.

    Begun anywhere else it is not `whole`, and knows no composition until the next compaction.
    """

    def __init__(self, since: Snapshot | None = None, whole: bool = True) -> None:
        super().__init__()
        self.mark = self._since = since
        self._whole = len(since.tokens) == len(CATEGORIES) if since else whole
        for ratio in since.ratios if since else ():
            self.attribution.calibrate(1, 1 / ratio)

    def _reach_back(self) -> None:
        if self._since and self._whole:
            raise NeedsPast

    def has(self, id: str | None, time: str | None) -> bool:
        if self._since and not self.thread.count and id != self._since.id:
            raise NeedsPast
        return super().has(id, time)

    def reply(self, row: Row, request: Request | None) -> None:
        count = self.thread.count
        super().reply(row, request)
        if self._since and not count:
            self.composition = _restored(self._since)
        elif self.thread.count > count:
            now = self.composition
            tokens = now.fitted(now.total + now.cleared) if self._whole else ()
            self.mark = Snapshot(row.ref, row.id, tokens, now.cleared, self.attribution.ratios)

    def prompt(self, row: Row) -> None:
        known, model = row.parent in self.thread.marks, sizing_of(self.thread.model)
        super().prompt(row)
        thought = self._since and self._whole and self._since.tokens[_THINKING]
        if not known or self.thread.rewinds or (thought and model and model.drops_thinking):
            self._reach_back()

    def result(self, row: Row) -> None:
        start = len(self.items)
        super().result(row)
        if any(item.kind is Kind.TOOL_SCHEMA for item in self.items[start:]):
            self._reach_back()

    def standing(self, row: Row, whole: bool) -> None:
        self._reach_back()
        super().standing(row, whole)

    def cleared(self, call_ids: Sequence[str]) -> None:
        self._reach_back()
        super().cleared(call_ids)

    def compacted(self, row: Row, boundary: Boundary) -> None:
        if self._since:
            raise NeedsPast
        super().compacted(row, boundary)

    def shares(self, context: int) -> dict[Category, int]:
        """The non-empty categories, which sum to `context`. Ask once, after the last row."""
        if self._since and not self.thread.count:
            raise NeedsPast  # the file no longer reaches the mark
        if not (self._whole and self.items):
            return {}
        self.size_output()
        tokens = self.fitted(context)
        return {category: n for category, n in zip(CATEGORIES, tokens, strict=True) if n > 0}


def _restored(mark: Snapshot) -> Composition:
    composition = Composition()
    for category, tokens in zip(CATEGORIES, mark.tokens, strict=False):
        if category is Category.UNRECORDED:
            composition.unrecorded = tokens
        else:
            composition.change(category, tokens)
    composition.cleared = mark.cleared
    return composition
