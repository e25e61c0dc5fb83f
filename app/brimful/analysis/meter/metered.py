"""A thread with all that its status shows: also its work habits, its skills and its last turn."""

from msgspec import field

from brimful.analysis.meter.habits import Habits
from brimful.analysis.meter.thread import Thread
from brimful.model.attention import Ending
from brimful.model.events import Boundary, Row
from brimful.model.part import Action
from brimful.model.plan import PlanReading
from brimful.model.request import Request
from brimful.redact import shown

_SKILL = Action.SKILL  # looking an enum's member up is slow


class MeteredThread(Thread, gc=False):
    """The depth of the pie. It decodes each tool call, which history has no need of."""

    habits: Habits = field(default_factory=Habits)
    listed_skills: set[str] = field(default_factory=set)
    used_skills: set[str] = field(default_factory=set)
    last_command: str | None = None  # what the last prompt ran, if it was a command
    turn_began_at: str | None = None
    turn_ended_at: str | None = None
    ending: Ending | None = None  # None while a turn is under way
    plan: dict[str, PlanReading] = field(default_factory=dict)  # the latest of each set of windows

    def prompt(self, row: Row) -> None:
        Thread.prompt(self, row)
        self.last_command = shown(row.command())
        if self.last_command in self.listed_skills:
            self.used_skills.add(self.last_command)
        # Many commands ask nothing of the model, so a command's turn begins only with a reply.
        if not self.last_command:
            self.turn_began_at, self.turn_ended_at, self.ending = row.time, None, None

    def reply(self, row: Row, request: Request | None) -> None:
        for call in row.calls():
            self.habits.called(call, self.count)
            if call.action is _SKILL:
                self.used_skills.add(shown(call.starts) or "")
        if request:
            self.turn_began_at, self.turn_ended_at, self.ending = self.typed_at, None, None
        Thread.reply(self, row, request)

    def turn_ended(self, ending: Ending, time: str | None) -> None:
        # A client may close a turn that has already failed or been interrupted.
        if self.ending in (None, Ending.FINISHED) or ending is not Ending.FINISHED:
            self.ending, self.turn_ended_at = ending, time

    def plan_read(self, reading: PlanReading) -> None:
        self.plan[" ".join(window.name for window in reading.windows)] = reading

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
