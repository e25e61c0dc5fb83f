"""Searches the text of every session by reading the transcripts: no text is indexed or stored."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from msgspec import Struct

from brimful import clients
from brimful.clients.sifting import holds_quickly, may_hold
from brimful.errors import BrimfulError
from brimful.fold import SLICE
from brimful.model.events import Row, Sink
from brimful.model.part import Kind
from brimful.model.request import Request
from brimful.model.source import Replaced, Source, is_thread
from brimful.model.time import seconds
from brimful.redact import shown
from brimful.services.history.history import Session
from brimful.services.session.fulltext import snippet
from brimful.services.workspace import Workspace
from brimful.store import pool

LONGEST_QUERY = 500
_FILES_PER_JOB = 40
_SIFTED_AT_ONCE, _WORTH_NUMPY = 4_000_000, 250_000_000  # bytes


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


def _raw_word(needle: str) -> bytes:
    """The longest part of the needle that JSON never escapes, to look for in undecoded bytes."""
    return max(re.findall(r"[a-z0-9_-]+", needle), key=len, default="").encode()


@contextmanager
def _sifted(
    workspace: Workspace, sources: Sequence[Source], word: bytes, parallel: bool
) -> Iterator[Iterator[bool]]:
    """Whether each file may hold the word. Most do not, and those are never decoded."""
    test, paths = partial(may_hold, word=word), [source.path for source in sources]
    if parallel and word and pool.is_worth_it([source.size for source in sources]):
        with pool.processes(workspace.ledger) as others:
            if sum(source.size for source in sources) > _WORTH_NUMPY:
                test = partial(test, test=holds_quickly)
            yield others.map(test, paths, chunksize=_FILES_PER_JOB)
    else:
        # A large file goes straight to the search proper, which stops between slices.
        yield (source.size > _SIFTED_AT_ONCE or test(source.path) for source in sources)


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


def search(
    workspace: Workspace, sessions: Sequence[Session], query: str, parallel: bool = False
) -> Iterator[Found]:
    """Plain text, in any letter case, in the order of `sessions`. Stop iterating to cancel."""
    needle = query.strip().lower()
    if not 0 < len(needle) <= LONGEST_QUERY:
        raise BrimfulError(f"Search for 1 to {LONGEST_QUERY} characters")
    hits: list[Hit] = []
    seen: set[str | None] = set()
    word, files = _raw_word(needle), workspace.ledger.sources()
    wanted = (lambda line: word in line.lower()) if word else None
    threads = [(s, f) for s in sessions for f in files.get(s.session_id, ()) if is_thread(f.agent)]
    with _sifted(workspace, [source for _, source in threads], word, parallel) as sifted:
        for number, ((session, source), holds) in enumerate(zip(threads, sifted, strict=True)):
            if not holds:
                yield Found(number / len(threads), ())
                continue
            searcher, done = _Searcher(needle, session, source.agent, hits, seen), False
            with suppress(OSError, Replaced):
                reader = clients.named(source.client).transcripts.open(source)
                while not done:
                    done = reader.advance(searcher, SLICE, wanted)
                    yield Found(number / len(threads), tuple(hits))
                    hits.clear()
