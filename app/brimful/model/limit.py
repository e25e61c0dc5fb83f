"""What is known about the point at which a thread is compacted."""

import math
from enum import StrEnum

from msgspec import Struct

from brimful.model.figure import Figure


class Remark(Struct, frozen=True, array_like=True):
    source: str
    time: float | None = None
    window: int | None = None  # the compact window; None goes back to the default
    buffer: int | None = None  # how far below the window it compacts


class Feed(Struct, frozen=True):
    """What the status line last heard about a session's window."""

    time: float
    model: str
    model_window: int
    input_tokens: int = 0
    used_percentage: float | None = None


class Origin(StrEnum):
    """What kind of place a limit comes from. The figure's source names the very place."""

    BRIMFUL = "brimful"  # the user's setting in Brimful
    REPORTED = "reported"  # the client said so, and not why
    FLAG = "flag"
    VARIABLE = "variable"  # in the environment that the client was started with
    SETTINGS = "settings"  # one of the client's settings files
    DEFAULT = "default"
    LEARNT = "learnt"  # from what sessions did, with no cause in sight


class Belief(Struct, frozen=True):
    """A limit that the client should have, before anything that happened is taken into account."""

    figure: Figure
    origin: Origin
    since: float = 0  # when it may have been set: what happened earlier cannot refute it


class Beliefs(Struct, frozen=True, kw_only=True):
    """All that a client's rules, settings and own words say about one thread's limit."""

    model_window: Figure
    stated: tuple[Belief, ...] = ()  # what was set or reported, the likeliest first
    default: Belief | None = None
    ladder: tuple[int, ...] = ()  # other limits that the client is known to use, lowest first
    refusal: Belief | None = None  # where the client stops instead, if auto-compact is off
    started: float = 0  # when the running client started, if that is known
    reported: float = 0  # when the client last named its window, which outdates earlier compactions
    # What other processes did before this time says nothing about this one.
    settled: float = 0
    caveat: str | None = None  # such as a settings file that had to be left out


class LimitFacts(Struct, frozen=True, kw_only=True):
    """What a transcript tells a client's rules about one thread."""

    model: str | None
    long: bool | None  # whether the model's long window was asked for
    version: str | None
    remark: Remark | None = None
    accepted: int = 0  # the largest context that the API took with this model
    response_id: str | None = None  # the latest, whose form can name the provider
    switched_at: float | None = None  # when the model or its window last changed
    thread: str | None = None  # its id
    cycle_began_at: int = 0  # the input of the cycle's first request


class Range(Struct, frozen=True, kw_only=True):
    """Evidence that a limit is above `low` and at most `high`."""

    low: int = 0
    high: float = math.inf
    time: float = 0  # of the newest evidence
    source: str = ""
    sent: int = 0  # the size of the last request before the compaction that set `high`


class Precedents(Struct, frozen=True):
    """What other recent sessions with the same model showed."""

    ranges: tuple[Range, ...] = ()
    overrun: int = 0  # how far one in this folder ran past the default


class Limit(Struct, frozen=True, kw_only=True):
    limit: Figure
    origin: Origin
    model_window: Figure
    auto_compact: bool = True
    overrun: int = 0  # how far the thread has run, if well past a default that nothing moves


class Compaction(Struct, array_like=True):
    id: str
    time: float | None
    auto: bool
    model: str | None
    long: bool
    version: str | None
    last: int | None  # input and output of the last request before it
    before: int | None  # the context when it began
    passed: int
    idle: float | None  # seconds since that request
    pre_tokens: int | None
    post_tokens: int | None
    copied: bool
    after: int | None = None  # input of the first request after it
    model_change: bool = False  # the client compacted for another model, full or not
