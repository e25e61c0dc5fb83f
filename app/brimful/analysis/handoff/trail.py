"""Bookmarks the rows that a handoff is made from. It holds no conversation, so it can be stored."""

from msgspec import Struct

from brimful.analysis.checksum import checksum
from brimful.model.events import ROOT, Boundary, Row, Sink
from brimful.model.handoff import NO_ROW
from brimful.model.part import CHANGES, Action, Call
from brimful.model.request import Request
from brimful.redact import shown

_RECENT = 90  # rows after which a failure is old news
_OPEN_CALLS = 8  # rows of calls that one result may answer
_READS = 12
_ATTACHED = 60  # rows after a compaction that may bring something back
_TASK, _READ = Action.TASK, Action.READ  # looking an enum's member up is slow


class Saying(Struct, array_like=True, gc=False):
    """A row with the user's own words, and the work that followed it."""

    ref: int
    id: str | None
    calls: tuple[int, ...] = ()  # for a result: the rows among which its call is
    follows: tuple[str | None, ...] = ()  # for a prompt: its parent, and the last reply before it
    queued: bool = False  # said while the model was working
    edits: int = 0
    replied: bool = False  # the model's last word after it was no call


class Handover(Struct, array_like=True, gc=False):
    """A compaction."""

    ref: int
    checksum: int  # of its id
    edited: list[str]  # in the cycle that it ended, latest first, unless it kept the edit
    kept: list[int]  # the sayings that stayed in the context
    tasks: list[int]  # the rows about the tasks that were open
    attached: list[int] = []  # its summary, and the rows that followed before the next request
    open: bool = True  # that request has not come yet


class Trail(Struct, Sink, gc=False):
    sayings: list[Saying] = []
    cuts: list[Handover] = []
    tasks: dict[
        str, list[int]
    ] = {}  # the rows about each task that is not over; "" is a whole list
    edited: dict[str, int] = {}  # the last row that changed each file, oldest first
    reads: list[int] = []
    recent: list[tuple[int, str | None]] = []  # the latest replies and results
    calls: list[int] = []  # and the latest replies that call a tool
    failed: int = NO_ROW  # the last result that was an error
    last_reply: tuple[int, str | None] = (NO_ROW, None)
    awaited: dict[str | None, list[str]] = {}  # the files that each call changes; none for a task's
    followed: set[int] = set()  # checksums of every saying's `follows`, to spare a search
    noted: set[int] = set()  # checksums of ids, since clients write old rows again

    def _is_new(self, row: Row) -> bool:
        if not row.id:
            return True
        count = len(self.noted)
        self.noted.add(checksum(row.id))
        return len(self.noted) > count

    def _pass(self, row: Row) -> None:
        recent = self.recent
        recent.append((row.ref, row.id))
        if len(recent) > 2 * _RECENT:
            del recent[:-_RECENT], self.calls[:-_OPEN_CALLS], self.reads[:-_READS]

    def latest_rows(self) -> list[int]:
        return [ref for ref, _ in self.recent[-_RECENT:]]

    def task_rows(self) -> list[int]:
        return sorted({ref for rows in self.tasks.values() for ref in rows})

    def latest_reads(self) -> list[int]:
        return self.reads[-_READS:]

    def prompt(self, row: Row) -> None:
        if not self._is_new(row):
            return
        last_row = self.recent[-1][1] if self.recent else None
        if row.parent is not None and (undone := self._undone_by(row.parent)) is not None:
            self._rewind(undone)
            last_row = None
        follows = (row.parent or last_row, self.last_reply[1])
        self.followed.update(checksum(id) for id in follows if id)
        self.sayings.append(Saying(row.ref, row.id, follows=follows))
        self._pass(row)

    def _undone_by(self, parent: str) -> int | None:
        """The earlier prompt whose place is taken by a new one that has this parent."""
        if parent == ROOT:
            return NO_ROW
        if parent == self.last_reply[1]:  # the usual case, and then only a retyped prompt fits
            last = self.sayings[-1] if self.sayings else None
            return last.ref if last and last.follows[:1] == (parent,) else None
        if checksum(parent) not in self.followed:
            return None
        return next((each.ref for each in self.sayings if parent in each.follows), None)

    def _rewind(self, ref: int) -> None:
        """The user has taken back what they said from this row on."""
        self.sayings = [each for each in self.sayings if each.ref < ref]
        self.recent = [each for each in self.recent if each[0] < ref]
        if self.last_reply[0] >= ref:
            self.last_reply = NO_ROW, None

    def reply(self, row: Row, request: Request | None) -> None:
        if self.cuts and request:
            self.cuts[-1].open = False
        self._pass(row)
        self.last_reply, tools = (row.ref, row.id), row.tools()
        if self.sayings:
            self.sayings[-1].replied = not tools
        if tools:
            self.calls.append(row.ref)
        for _, action, _ in tools:
            if action is _READ:
                self.reads.append(row.ref)
            elif (action is _TASK or action in CHANGES) and self._is_new(row):
                self._await(row)

    def _await(self, row: Row) -> None:
        for call in row.calls():
            if call.action is _TASK:
                self._note_tasks(call, row.ref)
            elif call.action in CHANGES and call.file:
                self.awaited.setdefault(call.id, []).append(shown(call.file) or "")

    def _note_tasks(self, call: Call, ref: int) -> None:
        if call.replaces_tasks:
            self.tasks = {"": [ref]}
            return
        for task in call.tasks:
            if task.id == call.id:
                self.tasks[task.id], self.awaited[call.id] = [ref], []
            elif task.is_over:
                self.tasks.pop(task.id, None)
            elif task.id in self.tasks:
                self.tasks[task.id].append(ref)

    def result(self, row: Row) -> None:
        self._pass(row)
        for outcome in row.outcomes():
            files = self.awaited.pop(outcome.call_id, None)
            if outcome.error:
                self.failed = row.ref
            if files == [] and (rows := self.tasks.pop(outcome.call_id or "", None)):
                for part in row.parts():  # the result gives a new task its own id
                    if part.task_id and part.tool_use_id == outcome.call_id:
                        self.tasks[part.task_id] = [*rows, row.ref]
            elif files and not outcome.error:
                for file in files:
                    self.edited.pop(file, None)
                    self.edited[file] = row.ref
                if self.sayings:
                    self.sayings[-1].edits += 1
            if outcome.decided and self._is_new(row):
                calls = tuple(self.calls[-_OPEN_CALLS:])
                self.sayings.append(Saying(row.ref, row.id, calls=calls, queued=True))

    def injected(self, row: Row) -> None:
        if row.speaks_for_user():
            if self._is_new(row):
                self.sayings.append(Saying(row.ref, row.id, queued=True))
        elif self.cuts and (cut := self.cuts[-1]).open and len(cut.attached) < _ATTACHED:
            cut.attached.append(row.ref)

    def compacted(self, row: Row, boundary: Boundary) -> None:
        if not self._is_new(row):
            return
        refs = {each.id: each.ref for each in self.sayings} | {id: ref for ref, id in self.recent}
        kept: set[int | None] | range = {refs.get(id) for id in boundary.kept}
        if (span := boundary.kept_span) and span[0] in refs:
            kept = range(refs[span[0]], refs.get(span[1], row.ref) + 1)
        began = NO_ROW
        if self.cuts:
            began, self.cuts[-1].open = self.cuts[-1].ref, False
        self.edited = {file: ref for file, ref in self.edited.items() if ref > began}
        edited = [file for file, ref in reversed(self.edited.items()) if ref not in kept]
        stay = [saying.ref for saying in self.sayings if saying.ref in kept]
        self.cuts.append(
            Handover(
                row.ref, checksum(row.id or ""), edited=edited, kept=stay, tasks=self.task_rows()
            )
        )
