"""Searches the text of every session by reading the transcripts: no text is indexed or stored."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from msgspec import Struct

from brimful.clients.claude import content, roots, tail
from brimful.clients.claude.records import Record
from brimful.errors import BrimfulError
from brimful.model.part import Kind
from brimful.model.source import Cursor, is_thread
from brimful.model.time import seconds
from brimful.redact import shown
from brimful.services.history.history import Session
from brimful.services.session.fulltext import snippet
from brimful.services.workspace import Workspace
from brimful.store.indexer import SLICE

LONGEST_QUERY = 500


class Hit(Struct, frozen=True):
    session_id: str
    title: str | None
    project: str | None
    agent: str
    time: float | None
    kind: Kind
    snippet: str
    offset: int  # of its line, as `Item.offset`


class Found(Struct, frozen=True):
    done: float
    hits: tuple[Hit, ...]


def _may_hold(needle: str) -> Callable[[bytes], bool] | None:
    """A test on a raw line, using a part of the needle that JSON never escapes."""
    if word := max(re.findall(r"[a-z0-9_-]+", needle), key=len, default="").encode():
        return lambda line: word in line.lower()
    return None


def search(workspace: Workspace, sessions: Sequence[Session], query: str) -> Iterator[Found]:
    """Plain text, in any letter case, in the order of `sessions`. Stop iterating to cancel."""
    needle = query.strip().lower()
    if not 0 < len(needle) <= LONGEST_QUERY:
        raise BrimfulError(f"Search for 1 to {LONGEST_QUERY} characters")
    hits: list[Hit] = []
    seen: set[str] = set()  # forks repeat rows

    def look(session: Session, agent: str, record: Record, offset: int) -> None:
        if not agent and (inner := content.nested(record)):
            agent, record = inner
        if record.uuid in seen:
            return
        for part in content.parts(record):
            if text := snippet(part.text, needle):
                time, id = seconds(record.timestamp), session.session_id
                hits.append(
                    Hit(
                        id,
                        session.title,
                        session.project,
                        shown(agent) or "",
                        time,
                        part.kind,
                        text,
                        offset,
                    )
                )
                seen.add(record.uuid or "")

    wanted = _may_hold(needle)
    for number, session in enumerate(sessions):
        if session.path is None:
            continue
        main = workspace.place_at(session.path).source
        sides = roots.side_sources(main, roots.keeps_agents_flat(session.client_version))
        for source in (*sides, main):  # a subagent's own file before the copies in its parent's
            cursor, done = Cursor(), not is_thread(source.agent)
            with suppress(OSError, tail.StartOver):
                while not done:
                    done = tail.read(
                        source.path, cursor, partial(look, session, source.agent), SLICE, wanted
                    )
                    yield Found(number / len(sessions), tuple(hits))
                    hits.clear()
