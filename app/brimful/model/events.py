"""What a client's translator tells about a transcript, in order. Analysis sees nothing else."""

from collections.abc import Sequence

from msgspec import Struct

from brimful.model.attention import Ending
from brimful.model.limit import Remark
from brimful.model.part import Action, Call, Outcome, Part
from brimful.model.plan import PlanReading
from brimful.model.request import Request

ROOT = ""  # the parent of a prompt that starts the conversation afresh


class NeedsPast(Exception):
    """A sink was given something that refers to a part of the thread that it has not kept."""


class Facts(Struct, array_like=True, gc=False):
    """What is known about a thread as a whole. Its text is redacted, and may be stored."""

    session_id: str | None = None
    cwd: str | None = None
    branch: str | None = None
    version: str | None = None  # the client's
    title: str | None = None
    began: float | None = None  # when the client began the file
    model: str | None = None
    long: bool | None = None  # whether the model's long window was asked for, where that is known


class Row(Struct, gc=False):
    """Anything that enters the context.

    Most readers never look inside a row, so a client's subclass decodes it only when asked.
    """

    id: str | None = None
    parent: str | None = None  # the row that it follows. None means the latest.
    time: str | None = None  # ISO 8601, in UTC
    ref: int = 0  # finds the row again. Later rows have higher ones, apart from `standing` rows.

    def parts(self) -> list[Part]:
        """Everything in it that the model is sent."""
        return []

    def calls(self) -> Sequence[Call]:
        """The tool calls in a reply, without decoding its text."""
        return ()

    def tools(self) -> Sequence[tuple[str, Action, str | None]]:
        """The tool, action and server of each call. A client may know them without decoding."""
        return [(call.tool, call.action, call.server) for call in self.calls()]

    def outcomes(self) -> Sequence[Outcome]:
        """How the calls in a result ended, without decoding their output."""
        return ()

    def counted(self) -> int | None:
        """The size that the client gives it before the API has, where that rule is known."""
        return None

    def command(self) -> str | None:
        """The name of the command or skill that a prompt runs."""
        return None

    def speaks_for_user(self) -> bool:
        """Whether an injected row has a prompt typed while the model worked, or news of a goal."""
        return False

    def skills(self) -> Sequence[str]:
        """The skills that an injected row offers."""
        return ()


class Boundary(Struct, frozen=True, kw_only=True):
    """Where a compaction replaced the conversation with a summary."""

    auto: bool
    copied: bool = False  # it happened in the session that this one was forked from
    model_change: bool = False  # the client compacted for another model, full or not
    pre_tokens: int | None = None  # the client's own estimates of the context before and after
    post_tokens: int | None = None
    kept: Sequence[str] = ()  # the rows that stay in the context
    kept_span: tuple[str | None, str | None] | None = None  # or else the first and last of them


class Sink:
    """Takes one thread's events. Each method does nothing until a subclass says otherwise."""

    __slots__ = ()

    def needs_refs(self) -> bool:
        """Whether each row's `ref` must be exact. Reading is quicker where it need not be."""
        return True

    def has(self, id: str | None, time: str | None) -> bool:
        """Asked before each row. Clients write old rows again, and those are passed over."""
        return False

    def describe(self, facts: Facts) -> None:
        """The facts have changed."""

    def switched(self, time: str | None) -> None:
        """The thread has another model or window, so what was learnt of its limit is void."""

    def remarked(self, remark: Remark, moved: bool) -> None:
        """The client stated its window. It has `moved` if the user has just set it."""

    def surcharged(self, tokens: int) -> None:
        """From here on the client adds this much earlier thinking to the API's count."""

    def prompt(self, row: Row) -> None:
        """The user typed this. A parent in the past means that the user went back there."""

    def reply(self, row: Row, request: Request | None) -> None:
        """A row of a response. A response's later rows give its request again, as now known."""

    def result(self, row: Row) -> None:
        """What tools returned."""

    def injected(self, row: Row) -> None:
        """Anything else that the client put in the context."""

    def linked(self, id: str, parent: str | None, ref: int) -> None:
        """A record that is not in the context, but which a later row may name as its parent."""

    def standing(self, row: Row, whole: bool) -> None:
        """The system prompt and tool schemas from here on. If `whole`, any others have gone."""

    def compacted(self, row: Row, boundary: Boundary) -> None:
        """A new cycle begins."""

    def turn_ended(self, ending: Ending, time: str | None) -> None:
        """The client has stopped working. A later prompt or reply means that it works again."""

    def plan_read(self, reading: PlanReading) -> None:
        """The provider said how much of the subscription has been used."""

    def cleared(self, call_ids: Sequence[str]) -> None:
        """The client emptied the results of these calls."""

    def subagent(self, agent: str, call_id: str | None, ref: int) -> "Sink | None":
        """Where to send a subagent's row that the client wrote into this thread's file."""
        return None
