"""A running client."""

from enum import StrEnum

from msgspec import Struct


class Registration(Struct, frozen=True, rename="camel"):
    pid: int
    session_id: str
    cwd: str | None = None
    started_at: float | None = None
    proc_start: str | int | None = None
    pid_domain: str | None = None
    entrypoint: str | None = None
    status: str | None = None
    status_updated_at: float | None = None  # in milliseconds
    waiting_for: str | None = None
    name: str | None = None
    name_source: str | None = None
    tmux: str | None = None  # "<session>:@<window>.%<pane>"

    @property
    def started(self) -> float | None:
        return self.started_at / 1000 if self.started_at else None


class Process(StrEnum):
    ALIVE = "alive"
    GONE = "gone"
    FOREIGN = "foreign"  # in another system or pid namespace, where its number means nothing to us
