"""Searches the text of every session by reading the transcripts: no text is indexed or stored."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from msgspec import Struct

from brimful import clients
from brimful.errors import BrimfulError
from brimful.fold import SLICE
from brimful.model.events import Row, Sink
from brimful.model.part import Kind
from brimful.model.request import Request
from brimful.model.source import Replaced, is_thread
from brimful.model.time import seconds
from brimful.redact import shown
from brimful.services.history.history import Session
from brimful.services.session.fulltext import snippet
from brimful.services.workspace import Workspace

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


class _Searcher(Sink):
    """Looks through one thread's rows. Forks repeat rows, so all searchers share what is `seen`."""

    def __init__(
        self, needle: str, session: Session, agent: str, hits: list[Hit], seen: set[str | None]
    ) -> None:
        self._needle, self._session, self._agent = needle, session, agent
        self._hits, self._seen = hits, seen

    def has(self, id: str | None, time: str | None) -> bool:
        return id is not None and id in self._seen

    def prompt(self, row: Row) -> None:
        for part in row.parts():
            if text := snippet(part.text, self._needle):
                hit = Hit(
                    session_id=self._session.session_id,
                    title=self._session.title,
                    project=self._session.project,
                    agent=shown(self._agent) or "",
                    time=seconds(row.time),
                    kind=part.kind,
                    snippet=text,
                    offset=row.ref,
                )
                self._hits.append(hit)
                self._seen.add(row.id)

    result = injected = prompt

    def reply(self, row: Row, request: Request | None) -> None:
        self.prompt(row)

    def subagent(self, agent: str, call_id: str | None, ref: int) -> Sink:
        return _Searcher(self._needle, self._session, agent, self._hits, self._seen)


def search(workspace: Workspace, sessions: Sequence[Session], query: str) -> Iterator[Found]:
    """Plain text, in any letter case, in the order of `sessions`. Stop iterating to cancel."""
    needle = query.strip().lower()
    if not 0 < len(needle) <= LONGEST_QUERY:
        raise BrimfulError(f"Search for 1 to {LONGEST_QUERY} characters")
    hits: list[Hit] = []
    seen: set[str | None] = set()
    wanted = _may_hold(needle)
    for number, session in enumerate(sessions):
        if session.path is None:
            continue
        main = workspace.place_at(session.path).source
        client = clients.named(main.client)
        # A subagent's own file comes before the copies of its rows in its parent's.
        for source in (*client.files.side_sources(main), main):
            reader, done = client.transcripts.open(source), not is_thread(source.agent)
            searcher = _Searcher(needle, session, source.agent, hits, seen)
            with suppress(OSError, Replaced):
                while not done:
                    done = reader.advance(searcher, SLICE, wanted)
                    yield Found(number / len(sessions), tuple(hits))
                    hits.clear()
