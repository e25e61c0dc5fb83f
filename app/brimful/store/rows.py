"""The rows that a reading gives the ledger. The SQL is made from their columns' names."""

from operator import attrgetter
from typing import Any, NamedTuple

from msgspec import Struct

from brimful.model.cost import BUCKETS
from brimful.model.limit import Compaction
from brimful.model.request import Request

Values = tuple[Any, ...]
UNREADABLE = "unreadable"  # in place of a file's stamp


class FileRow(NamedTuple):
    path: str
    client: str
    root: str
    session: str
    agent: str
    stamp: str  # empty until the file has been read to its end
    offset: int
    skipped: int
    error: str | None
    checkpoint: bytes | None
    format: int  # of the translator


class SessionRow(NamedTuple):
    id: str
    client: str
    main: int  # 0 while only a subagent's file has told of the session
    project: str | None
    started: float | None
    updated: float | None
    branch: str | None = None
    title: str | None = None
    version: str | None = None
    first: int | None = None
    peak: int | None = None
    limit: int | None = None


class Update(Struct, array_like=True, kw_only=True):
    """What has been read of one file since it was last saved."""

    file: FileRow
    session: SessionRow | None
    requests: list[Values]
    compactions: list[Values]
    withdrawn: list[str]  # keys of requests that were saved earlier, and now have another
    resumes: bool  # it builds on an earlier update of the file


COMPACTION_COLUMNS = ("session", *Compaction.__struct_fields__)
_PLAIN = (
    "session",
    "agent",
    "claim",
    "born",
    "time",
    "model",
    "context",
    *BUCKETS,
    "searches",
    "cached",
)
_FLAGS = ("fast", "flex", "us_only", "extra")
# `id` holds the request's key. `source` is the `agent` of the file that is credited with it, and
# `format` that of the translator which read that file.
REQUEST_COLUMNS = ("id", *_PLAIN, "attempt", *_FLAGS, "source", "format")
_plain = attrgetter("key", *_PLAIN, "attempt")


def request_row(request: Request, source: str, format: int) -> Values:
    # SQLite binds an int much faster than a bool.
    flags = +request.fast, +request.flex, +request.us_only, +request.extra
    return (*_plain(request), *flags, source, format)


class Stored(NamedTuple):
    request: Request
    source: str
    format: int


def stored(row: Values) -> Stored:
    fields = dict(zip(REQUEST_COLUMNS, row, strict=True))
    source, format = fields.pop("source"), fields.pop("format")
    fields |= {flag: bool(fields[flag]) for flag in _FLAGS}
    return Stored(Request(key=fields["id"], reply=fields["output"], **fields), source, format)


def insert(table: str, columns: tuple[str, ...], verb: str = "INSERT") -> str:
    names = ", ".join(f'"{column}"' for column in columns)
    return f"{verb} INTO {table} ({names}) VALUES ({', '.join('?' * len(columns))})"
