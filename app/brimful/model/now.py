"""The live sessions by urgency, as the panel, the menu, the sidebar and commands list them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from brimful import formats
from brimful.formats import short_id
from brimful.model.attention import Attention, Ending, SessionState, Wait
from brimful.model.status import Level, Status

_WAITS = {
    Wait.PERMISSION: "Asks for a permission",
    Wait.QUESTION: "Asks a question",
    Wait.PLAN: "Asks you to approve a plan",
    Wait.DIALOG: "Has a dialog open",
    None: "Waiting for you",
}
_ENDINGS = {
    Ending.FINISHED: "Finished",
    Ending.INTERRUPTED: "Interrupted",
    Ending.ERROR: "Stopped on an error",
    Ending.USAGE_LIMIT: "Stopped at a usage limit",
    None: "Idle",
}


class Group(StrEnum):
    """Most urgent first. Each value is a heading."""

    WAITING = "Needs you"
    FAILED = "Failed"
    NEARLY_FULL = "Nearly full"
    FINISHED = "Finished"  # and the user has not been there since
    WORKING = "Working"
    IDLE = "Idle"


class LiveRow(Struct, frozen=True, kw_only=True):
    status: Status
    attention: Attention
    root: str = ""
    product: str = ""  # its client's name, for people
    tag: str = ""  # what tells it from another live session of the same name
    seen: bool = False  # the user has been to the session since its state began
    trail: tuple[int, ...] = ()  # the context of its latest requests, oldest first

    @property
    def session_id(self) -> str:
        return self.status.session_id

    @property
    def label(self) -> str:
        return " · ".join(filter(None, (self.status.label, self.tag)))

    @property
    def group(self) -> Group:
        status, attention = self.status, self.attention
        if attention.state is SessionState.WAITING and attention.waiting_for is not Wait.DIALOG:
            return Group.WAITING
        if attention.state is SessionState.FAILED:
            return Group.FAILED
        if status.level.rank >= Level.WARNING.rank:
            return Group.NEARLY_FULL
        if attention.ending is Ending.FINISHED and not (self.seen or status.headless):
            return Group.FINISHED
        return Group.WORKING if attention.state is SessionState.WORKING else Group.IDLE

    @property
    def state_text(self) -> str:
        """Such as "Asks to run npm test", "Finished" or "Working"."""
        attention = self.attention
        if attention.state is SessionState.WAITING:
            return attention.asks or _WAITS[attention.waiting_for]
        return "Working" if attention.state is SessionState.WORKING else _ENDINGS[attention.ending]

    def time_text(self, now: float) -> str | None:
        """How long it has been in its state: "2 min", or "2 min ago" once it has stopped."""
        if (since := self.attention.since) is None:
            return None
        seconds = max(0, now - since)
        return formats.ago(seconds) if self.attention.ending else formats.duration(seconds)

    @property
    def runway_text(self) -> str | None:
        """Such as "about 9 requests left". `Status.runway_text` also gives the range."""
        left = self.status.forecast
        if left and left.requests:
            return f"about {formats.count(left.requests, 'request')} left"
        return self.status.runway_text

    @property
    def fill_text(self) -> str:
        status = self.status
        if status.fill is not None:
            return status.fill_text
        return f"{status.context} tokens" if status.context.tokens else ""


def grouped(rows: Iterable[LiveRow]) -> list[Group | LiveRow]:
    """Rows that are in order, with each group's heading before its first."""
    return [each for group, run in groupby(rows, lambda row: row.group) for each in (group, *run)]


def _told_apart(rows: list[LiveRow]) -> Iterator[LiveRow]:
    """Sessions of one name are tagged with their branch, or else with their short id."""
    names = Counter(row.status.label for row in rows)
    branches = Counter((row.status.label, row.status.branch) for row in rows)
    for row in rows:
        name, branch = row.status.label, row.status.branch
        own_branch = branch if branches[name, branch] == 1 else None
        yield row if names[name] == 1 else replace(row, tag=own_branch or short_id(row.session_id))


def by_urgency(rows: Iterable[LiveRow]) -> tuple[LiveRow, ...]:
    """Within a group, the longest wait, the fullest window or the latest stop comes first."""

    def key(row: LiveRow) -> tuple[int, float, str, str]:
        group, since = row.group, row.attention.since or 0
        within = {
            Group.WAITING: since,
            Group.NEARLY_FULL: -(row.status.fill or 0),
            Group.WORKING: row.status.headless,  # then by name, so that they keep their places
        }
        return list(Group).index(group), within.get(group, -since), row.status.label, row.session_id

    return tuple(sorted(_told_apart(list(rows)), key=key))
