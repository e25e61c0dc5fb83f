"""The evidence fold, resumed from a few numbers: enough for the composition, and nothing else.

Between two requests the fold only adds to the composition. So the composition at one request,
and the rows since, give the present one. Whatever takes items out needs the whole cycle again.
"""

from msgspec import Struct

from brimful.analysis.context.attribution import Attribution
from brimful.analysis.context.composition import Composition
from brimful.analysis.context.evidence import Evidence
from brimful.clients.claude import content
from brimful.clients.claude.records import Record
from brimful.clients.claude.tail import StartOver
from brimful.clients.decoding import typed
from brimful.model.catalog import find_model
from brimful.model.item import CATEGORIES, Category
from brimful.model.part import Kind

_THINKING = CATEGORIES.index(Category.THINKING)


class Mark(Struct, frozen=True):
    """The fold's state just after the first line of a response. It holds no text."""

    offset: int
    uuid: str | None
    tokens: tuple[int, ...]  # by category; none where the cycle's start was not read
    cleared: int
    ratios: tuple[float, ...]


class _Calibration(Attribution):
    def __init__(self, ratios: tuple[float, ...]) -> None:
        super().__init__()
        for ratio in ratios:
            self.calibrate(1, 1 / ratio)

    @property
    def ratios(self) -> tuple[float, ...]:
        return tuple(ratio for ratio in self._ratios if ratio > 0)


class Tally:
    """Takes the records from `since` on, or else from a compaction or the top of the file.

    Begun anywhere else it is not `whole`, and knows no composition until the next compaction.
    """

    def __init__(self, since: Mark | None = None, whole: bool = True) -> None:
        self.mark = self._since = since
        self._whole = len(since.tokens) == len(CATEGORIES) if since else whole
        self._evidence = Evidence(keep_text=False)
        self._evidence.attribution = self._calibration = _Calibration(since.ratios if since else ())

    def add(self, record: Record, offset: int) -> None:
        """Raises StartOver where the mark no longer explains the window."""
        evidence, since = self._evidence, self._since
        count, items = evidence.thread.count, len(evidence.items)
        evidence.add(record, offset)
        if since and not count:
            if record.uuid != since.uuid or not evidence.thread.count:
                raise StartOver
            evidence.composition = _restored(since)
        elif since and self._reaches_back(record, since, items):
            raise StartOver
        elif evidence.thread.count > count:
            now = evidence.composition
            tokens = now.fitted(now.total + now.cleared) if self._whole else ()
            self.mark = Mark(offset, record.uuid, tokens, now.cleared, self._calibration.ratios)

    def _reaches_back(self, record: Record, since: Mark, items: int) -> bool:
        evidence, thread = self._evidence, self._evidence.thread
        if thread.compactions or not self._whole:
            return bool(thread.compactions)
        kinds = {item.kind for item in evidence.items[items:]}
        reshapes = record.shape or Kind.TOOL_SCHEMA in kinds
        if thread.rewinds or reshapes or record.microcompact_metadata:
            return True
        if Kind.PROMPT in kinds:
            model = find_model(thread.model)
            loses_thinking = model and model.drops_thinking and since.tokens[_THINKING]
            return bool(loses_thinking) or record.parent_uuid not in thread.marks
        head = typed(record.attachment, content.AttachmentHead)
        return bool(head and head.type == "prompt_snapshot")

    def composition(self, context: int) -> dict[Category, int]:
        """The non-empty categories, which sum to `context`. Ask once, after the last record."""
        if self._since and not self._evidence.thread.count:
            raise StartOver  # the file no longer reaches the mark
        if not (self._whole and self._evidence.items):
            return {}
        self._evidence.size_output()
        tokens = self._evidence.composition.fitted(context)
        return {category: n for category, n in zip(CATEGORIES, tokens, strict=True) if n > 0}


def _restored(mark: Mark) -> Composition:
    composition = Composition()
    for category, tokens in zip(CATEGORIES, mark.tokens, strict=False):
        if category is Category.UNRECORDED:
            composition.unrecorded = tokens
        else:
            composition.change(category, tokens)
    composition.cleared = mark.cleared
    return composition
