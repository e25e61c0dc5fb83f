"""Has the worker read the text of the rows near the screen, and remembers the latest."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage

from brimful.desktop.window.images import decoded
from brimful.desktop.window.reader.entries import Block
from brimful.desktop.worker import Worker
from brimful.errors import BrimfulError
from brimful.model.status import Status
from brimful.services.session import passages
from brimful.services.session.passages import Form, Passage

_KEPT = 200  # rows
_LARGEST = QSize(1200, 800)


class Loaded(NamedTuple):
    passage: Passage
    image: QImage | None = None


def _prepared(passage: Passage) -> Loaded:
    if passage.form is not Form.IMAGE:
        return Loaded(passage)
    if (image := decoded(passage.image)).isNull():
        return Loaded(Passage(Form.OUTPUT, "A document or an image that cannot be shown."))
    size, smooth = image.size().boundedTo(_LARGEST), Qt.TransformationMode.SmoothTransformation
    fitted = image.scaled(size, Qt.AspectRatioMode.KeepAspectRatio, smooth)
    return Loaded(Passage(Form.IMAGE), fitted)


def _read(status: Status, entries: Sequence[Block]) -> Iterator[tuple[object, list[Loaded]]]:
    for entry in entries:
        try:
            found = [_prepared(passage) for passage in passages.read(status, entry.items)]
        except BrimfulError as error:
            found = [Loaded(Passage(Form.ERROR, str(error)))]
        yield entry.source, found


class Texts:
    def __init__(
        self, worker: Worker, arrived: Callable[[], object], failed: Callable[[str], object]
    ) -> None:
        self._worker, self._arrived, self._failed = worker, arrived, failed
        self._known: dict[object, list[Loaded]] = {}
        self._asked: set[object] = set()

    def get(self, entry: Block) -> list[Loaded] | None:
        return self._known.get(entry.source) if entry.unfolded else None

    def lacks(self, entry: Block) -> bool:
        return entry.unfolded and bool(entry.items) and entry.source not in self._known

    def want(self, status: Status, entries: Sequence[Block]) -> None:
        """Takes the place of what was wanted before, which has scrolled out of sight."""
        missing = [entry for entry in entries if self.lacks(entry)]
        sources: set[object] = {entry.source for entry in missing}
        if not sources <= self._asked:
            self._asked = sources
            self._worker.ask(
                lambda _: _read(status, missing), key=self, each=self._take, failed=self._failed
            )

    def _take(self, found: tuple[object, list[Loaded]]) -> None:
        source, loaded = found
        self._known[source] = loaded
        self._asked.discard(source)
        if len(self._known) > _KEPT:
            del self._known[next(iter(self._known))]
        self._arrived()

    def clear(self) -> None:
        self._worker.cancel(self)
        self._known, self._asked = {}, set()
