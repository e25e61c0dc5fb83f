"""Work habits: an inferred reading of how tools are used. It says nothing of answer quality."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from brimful.analysis.checksum import checksum
from brimful.formats import basename
from brimful.model.habits import SIGNALS
from brimful.model.part import Action, Call, Outcome

_HEALTHY_READS_PER_EDIT = 1.5
_CALL_WEIGHT = 0.04  # of one call in the moving read-to-edit ratio
_EDIT_WEIGHT = 0.12  # of one edit in the moving shares
_SMOOTHING = 0.2
_SHORT_SPAN = 8  # tool calls
_REPEATS = 3
_REMEMBERED_FILES = 5_000
# Looking an enum's member up is slow, and these are needed for every call.
_WRITE, _EDIT, _SHELL = Action.WRITE, Action.EDIT, Action.SHELL
_LOOKS = (Action.READ, Action.SEARCH)
_MOST = tuple(SIGNALS.values())


@lru_cache(maxsize=512)
def _file_digest(file: str) -> int:
    return checksum(basename(file))


class Habits(Struct, array_like=True, gc=False):
    """Files and commands are kept as checksums, so that the state holds no text."""

    edits: int = 0
    reading: float = 0.6
    editing: float = 0.2
    blind: float = 0
    rewriting: float = 0
    thrashing: float = 0
    known: set[int] = set()
    recent: list[tuple[int, int]] = []  # the file that each of the last calls edited, and when
    waiting: dict[str, tuple[bool, int]] = {}  # Write and shell calls with no result yet
    failing: int = 0
    failures: int = 0
    lost: tuple[float, ...] = (0, 0, 0, 0, 0)
    series: dict[int, tuple[int, tuple[float, ...]]] = {}  # by the thread's count of requests

    def called(self, call: Call, step: int) -> None:
        edited, action = 0, call.action
        if action is _WRITE:  # only the result tells a new file from a rewrite
            self._await(call.id, False, edited := _file_digest(call.file))
        elif action is _EDIT:
            self._edit(edited := _file_digest(call.file), rewrite=False, new=False)
        elif action is _SHELL:
            self._await(call.id, True, checksum(call.subject))
            if call.reads:
                self._read(call.reads)
        elif action in _LOOKS:
            self._read([call.subject])
        else:
            return
        self.recent.append((edited, step))
        del self.recent[:-_SHORT_SPAN]
        self._smooth(step)

    def _await(self, id: str | None, shell: bool, digest: int) -> None:
        if len(self.waiting) > 100:  # an interrupted call never gets its result
            self.waiting.clear()
        self.waiting[id or ""] = shell, digest

    def answered(self, result: Outcome, step: int) -> None:
        if not (call := self.waiting.pop(result.call_id or "", None)):
            return
        shell, digest = call
        if not shell:
            if not result.error:
                self._edit(digest, rewrite=not result.created, new=result.created)
        elif result.error:
            self.failures = self.failures + 1 if digest == self.failing else 1
            self.failing = digest
        elif digest == self.failing or self.failures >= _REPEATS:
            self.failures = 0 if digest == self.failing else self.failures - 1
        self._smooth(step)

    def compacted(self, step: int) -> None:
        """The model starts afresh, so the smoothing does too. It still knows of its files."""
        fresh = Habits()
        for name in ("reading", "editing", "blind", "rewriting", "thrashing", "failures", "lost"):
            setattr(self, name, getattr(fresh, name))
        self.recent = []
        self.series[step + 1] = self.edits, self.lost

    def _read(self, files: Sequence[str]) -> None:
        if len(self.known) > _REMEMBERED_FILES:
            self.known.clear()
        self.known.update(map(_file_digest, files))
        self.reading += _CALL_WEIGHT * (1 - self.reading)
        self.editing -= _CALL_WEIGHT * self.editing

    def _edit(self, file: int, rewrite: bool, new: bool) -> None:
        self.edits += 1
        if not new:
            self.editing += _CALL_WEIGHT * (1 - self.editing)
            self.reading -= _CALL_WEIGHT * self.reading
        # Several edits in one response are one attempt.
        attempts = len({step for edited, step in self.recent if edited == file}) + (not rewrite)
        self.blind += _EDIT_WEIGHT * ((not new and file not in self.known) - self.blind)
        self.rewriting += _EDIT_WEIGHT * (rewrite - self.rewriting)
        self.thrashing += _EDIT_WEIGHT * ((attempts >= _REPEATS) - self.thrashing)
        self.known.add(file)

    def _smooth(self, step: int) -> None:
        """Move the points lost to each signal towards its strength now, which is from 0 to 1.

        It runs for every call, so it is written out without a loop or a call.
        """
        ratio = self.reading / (self.editing if self.editing > 1e-6 else 1e-6)
        few_reads = 1 - ratio / _HEALTHY_READS_PER_EDIT if ratio < _HEALTHY_READS_PER_EDIT else 0
        blind = 1.5 * self.blind if 1.5 * self.blind < 1 else 1
        failing = min(1, (self.failures - 1) / _REPEATS) if self.failures >= _REPEATS else 0
        lost = self.lost
        self.lost = (
            lost[0] + _SMOOTHING * (_MOST[0] * few_reads - lost[0]),
            lost[1] + _SMOOTHING * (_MOST[1] * blind - lost[1]),
            lost[2] + _SMOOTHING * (_MOST[2] * self.thrashing - lost[2]),
            lost[3] + _SMOOTHING * (_MOST[3] * self.rewriting - lost[3]),
            lost[4] + _SMOOTHING * (_MOST[4] * failing - lost[4]),
        )
        self.series[step] = self.edits, self.lost
