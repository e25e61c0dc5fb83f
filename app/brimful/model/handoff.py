"""What Brimful carries past a compaction, and what a compaction lost."""

from enum import IntEnum, StrEnum
from typing import Literal

from msgspec import Struct

LONGEST_PIN = 500  # characters
NO_ROW = -(2**62)  # a ref before every row. The rows that a fork inherits may have negative ones.


class Pin(Struct, frozen=True, kw_only=True):
    id: str
    text: str
    project: str | None  # its folder
    session: str | None  # None where it holds for the whole project


class Topic(StrEnum):
    """In the order in which a handoff gives them."""

    PIN = "pin"
    GOAL = "goal"  # one that the user set with a command
    SAID = "said"
    PLAN = "plan"
    REQUEST = "request"
    TASK = "task"
    EDITED = "edited"
    FAILURE = "failure"
    READ = "read"
    REPLY = "reply"


class Weight(IntEnum):
    """How likely some words are to bind later work. The lightest go first when room runs out."""

    REMARK = 1
    WISH = 2
    RULE = 3


class Entry(Struct, frozen=True, gc=False):
    """One thing that a handoff carries. Its text is redacted, and on one line."""

    topic: Topic
    text: str
    weight: Weight = Weight.RULE
    ref: int = NO_ROW  # the row with the user's words, if it comes from one
    about: str = ""  # the question that it answers, the call that it refuses, or a request's state

    @property
    def line(self) -> str:
        if self.topic is Topic.REQUEST:
            return f"{self.text} ({self.about})"
        return f"{self.about} → {self.text}" if self.about else self.text


class Lost(Struct, frozen=True, gc=False):
    """Something that is neither in a compaction's summary nor in what followed it."""

    kind: Literal["instruction", "file", "task"]
    text: str
