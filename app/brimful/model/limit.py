"""What is known about the point at which a thread is compacted."""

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


class Limit(Struct, frozen=True):
    limit: Figure
    model_window: Figure
    auto_compact: bool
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
