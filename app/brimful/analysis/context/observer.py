"""A sink that keeps a thread up to date, and adds something of its own."""

from brimful.analysis.meter.thread import Thread
from brimful.model.attention import Ending
from brimful.model.events import Boundary, Facts, Row, Sink
from brimful.model.limit import Remark
from brimful.model.plan import PlanReading
from brimful.model.request import Request


class Observer(Sink):
    """Subclasses extend the events that they care about."""

    def __init__(self, thread: Thread) -> None:
        self.thread = thread

    def has(self, id: str | None, time: str | None) -> bool:
        return self.thread.has(id, time)

    def describe(self, facts: Facts) -> None:
        self.thread.describe(facts)

    def switched(self, time: str | None) -> None:
        self.thread.switched(time)

    def remarked(self, remark: Remark, moved: bool) -> None:
        self.thread.remarked(remark, moved)

    def surcharged(self, tokens: int) -> None:
        self.thread.surcharged(tokens)

    def prompt(self, row: Row) -> None:
        self.thread.prompt(row)

    def reply(self, row: Row, request: Request | None) -> None:
        self.thread.reply(row, request)

    def result(self, row: Row) -> None:
        self.thread.result(row)

    def injected(self, row: Row) -> None:
        self.thread.injected(row)

    def turn_ended(self, ending: Ending, time: str | None) -> None:
        self.thread.turn_ended(ending, time)

    def plan_read(self, reading: PlanReading) -> None:
        self.thread.plan_read(reading)

    def linked(self, id: str, parent: str | None, ref: int) -> None:
        self.thread.linked(id, parent, ref)

    def compacted(self, row: Row, boundary: Boundary) -> None:
        self.thread.compacted(row, boundary)
