"""Makes a handoff, and the list of what each compaction lost, from a trail and its transcript."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence

from brimful.analysis.checksum import checksum
from brimful.analysis.handoff import loss, work
from brimful.analysis.handoff.sayings import PartsAt
from brimful.analysis.handoff.standing import Memo, Standing
from brimful.analysis.handoff.tasks import Tasks
from brimful.analysis.handoff.trail import Handover, Saying, Trail
from brimful.model.handoff import NO_ROW, Entry, Lost, Topic, Weight
from brimful.model.part import Action, Kind, Part
from brimful.redact import preview, shown

Closed = Callable[[Mapping[str, int], int | None], set[str]]  # see `closed_by_subagents`
_FILES, _READS, _TASKS = 15, 8, 15
_END = 2**62  # a ref after every row
_ATTACHED = (Kind.INJECTED, Kind.MEMORY)


def _mark(entry: Entry) -> tuple[int, int]:
    return entry.ref, checksum(entry.line)


def _as_lost(entry: Entry) -> Lost:
    if entry.topic is Topic.EDITED:
        return Lost("file", entry.line)
    return Lost("task" if entry.topic is Topic.TASK else "instruction", entry.line)


class Gatherer:
    """It reads a row only when first asked for it, and keeps what will not change.

    The prompts of a `subagent` are not the user's words, so they are left out.
    """

    def __init__(
        self, trail: Trail, parts_at: PartsAt, closed: Closed, memo: Memo, subagent: bool
    ) -> None:
        self.trail, self.memo = trail, memo
        self._parts_at, self._closed, self._subagent = parts_at, closed, subagent
        self._standing = Standing(parts_at, memo)
        self._last_said: tuple[object, list[Entry]] = None, []
        self._listed: tuple[object, Tasks] = None, Tasks()
        self._lost: dict[str, tuple[Lost, ...] | None] = {}
        self._recent: dict[int, list[Part]] = {}

    def _said(self, before: int = _END) -> list[Saying]:
        return [] if self._subagent else [s for s in self.trail.sayings if s.ref < before]

    def _parts(self, refs: Sequence[int]) -> list[Part]:
        return [part for parts in self._parts_at(refs) for part in parts] if refs else []

    def _tasks(self, rows: list[int], before: int | None = None) -> list[Entry]:
        if not rows:
            return []
        if self._listed[0] != rows:
            tasks = Tasks()
            for ref, parts in zip(rows, self._parts_at(rows), strict=True):
                for part in parts:
                    tasks.take(part, ref)
            self._listed = rows, tasks
        tasks = self._listed[1]
        closed = () if self._subagent else self._closed(tasks.refs, before)
        return [Entry(Topic.TASK, text) for text in tasks.open(closed)[:_TASKS]]

    def _latest(self, said: Sequence[Saying], project: str | None) -> list[Entry]:
        """The files in hand, the last failure and the last reply."""
        trail = self.trail
        prompts = [saying.ref for saying in said if saying.follows]
        since = prompts[-2] if len(prompts) > 1 else NO_ROW  # after that, the user has moved on
        rows = trail.latest_rows()
        rows = rows[bisect_right(rows, since) :]
        rows = rows if rows and trail.failed >= rows[0] else []
        reads, reply = trail.latest_reads(), trail.last_reply[0]
        refs = {*rows, *reads, reply} - {NO_ROW}
        unread = sorted(refs - self._recent.keys())
        known = self._recent | dict(zip(unread, self._parts_at(unread), strict=True))
        self._recent = {ref: known[ref] for ref in refs}

        edited = work.files(reversed(trail.edited), project)[:_FILES]
        calls = (part.call for ref in reversed(reads) for part in known[ref] if part.call)
        read = (shown(call.file) or "" for call in calls if call.action is Action.READ)
        others = [file for file in work.files(read, project) if file and file not in edited]
        failure = work.failure([part for ref in rows for part in known[ref]])
        replies = [part.text for part in known.get(reply, ()) if part.kind is Kind.REPLY]
        return [
            *(
                Entry(Topic.EDITED, file, Weight.RULE if n < 8 else Weight.WISH)
                for n, file in enumerate(edited)
            ),
            *filter(None, [failure]),
            *(Entry(Topic.READ, file, Weight.REMARK) for file in others[:_READS]),
            *(Entry(Topic.REPLY, preview(text, 400), Weight.REMARK) for text in replies[:1]),
        ]

    def entries(self, project: str | None) -> list[Entry]:
        """All that could be carried now, apart from pins."""
        said = self._said()
        if self._last_said[0] != (state := (len(said), said[-1].ref if said else 0)):
            self._last_said = state, self._standing.entries(said)
        request = filter(None, [work.request(said, self._standing)])
        return [
            *self._last_said[1],
            *request,
            *self._tasks(self.trail.task_rows()),
            *self._latest(said, project),
        ]

    def remains(self, cut: Handover, hooks: bool = True) -> loss.Remains | None:
        """None where the summary cannot be read. `hooks` counts what hooks gave back."""
        parts = [part for part in self._parts(cut.attached) if part.sent]
        if any(part.kind is Kind.SUMMARY and part.hidden_tokens is not None for part in parts):
            return None
        summary = "\n".join(part.text for part in parts if part.kind is Kind.SUMMARY)
        kinds = (*_ATTACHED, Kind.HOOK) if hooks else _ATTACHED
        attached = [f"{part.name}\n{part.text}" for part in parts if part.kind in kinds]
        return loss.Remains(summary, attached) if summary.strip() else None

    def _edited(self, cut: Handover, project: str | None) -> list[Entry]:
        return [Entry(Topic.EDITED, file) for file in work.files(cut.edited, project)[:_FILES]]

    def _compare(self, cut: Handover, project: str | None) -> list[Entry] | None:
        if (remains := self.remains(cut)) is None:
            return None
        said = self._standing.entries(self._said(cut.ref))
        rules = [e for e in said if e.weight is Weight.RULE and e.ref not in cut.kept]
        candidates = (*rules, *self._tasks(cut.tasks, cut.ref), *self._edited(cut, project))
        return [
            entry
            for entry in filter(remains.lacks, candidates)
            if not any(e.ref > entry.ref > NO_ROW and loss.overrides(e, entry) for e in said)
        ]

    def _recall(
        self, cut: Handover, project: str | None, marks: list[tuple[int, int]]
    ) -> list[Entry]:
        """The entries that an earlier comparison found missing."""
        refs = {ref for ref, _ in marks}
        found = [e for s in self._said() if s.ref in refs for e in self._standing.entries_of(s)]
        if NO_ROW in refs:  # a task or a file
            found += (*self._tasks(cut.tasks, cut.ref), *self._edited(cut, project))
        by_mark = {_mark(entry): entry for entry in found}
        return [by_mark[mark] for mark in marks if mark in by_mark]

    def lost(self, cut: Handover, project: str | None) -> tuple[Lost, ...] | None:
        """Instructions first. None where the summary cannot be read."""
        key = f"{cut.ref} {cut.checksum} {len(cut.attached)}"
        if key not in self._lost:
            if (marks := self.memo.lost.get(key)) is None:
                missing = self._compare(cut, project)
                if missing is not None:
                    self.memo.lost[key] = [_mark(entry) for entry in missing]
            else:
                missing = self._recall(cut, project, marks)
            self._lost[key] = None if missing is None else tuple(map(_as_lost, missing))
        return self._lost[key]
