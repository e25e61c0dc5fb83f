"""A thread with all that its status shows: also its work habits and its skills."""

from msgspec import field

from brimful.analysis.meter.habits import Habits
from brimful.analysis.meter.thread import Thread
from brimful.model.events import Boundary, Row
from brimful.model.part import Action
from brimful.model.request import Request
from brimful.redact import shown

_SKILL = Action.SKILL  # looking an enum's member up is slow


class MeteredThread(Thread, gc=False):
    """The depth of the pie. It decodes each tool call, which history has no need of."""

    habits: Habits = field(default_factory=Habits)
    listed_skills: set[str] = field(default_factory=set)
    used_skills: set[str] = field(default_factory=set)
    last_command: str | None = None  # what the last prompt ran, if it was a command

    def prompt(self, row: Row) -> None:
        Thread.prompt(self, row)
        self.last_command = shown(row.command())
        if self.last_command in self.listed_skills:
            self.used_skills.add(self.last_command)

    def reply(self, row: Row, request: Request | None) -> None:
        for call in row.calls():
            self.habits.called(call, self.count)
            if call.action is _SKILL:
                self.used_skills.add(shown(call.starts) or "")
        Thread.reply(self, row, request)

    def result(self, row: Row) -> None:
        if self.habits.waiting:
            for outcome in row.outcomes():
                self.habits.answered(outcome, self.count)
        Thread.result(self, row)

    def injected(self, row: Row) -> None:
        for name in row.skills():
            self.listed_skills.add(shown(name) or "")
        Thread.injected(self, row)

    def compacted(self, row: Row, boundary: Boundary) -> None:
        Thread.compacted(self, row, boundary)
        self.habits.compacted(self.count)

    def _begin_cycle(self, context: int) -> None:
        if self.overhead is None:
            self.overhead = max(0, context - round(self._size(self.added)))
        Thread._begin_cycle(self, context)


def metered(thread: Thread) -> MeteredThread:
    """A thread that was read at a lesser depth, with no habits or skills so far."""
    if isinstance(thread, MeteredThread):
        return thread
    return MeteredThread(**{name: getattr(thread, name) for name in Thread.__struct_fields__})
