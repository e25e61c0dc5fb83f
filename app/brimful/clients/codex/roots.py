"""Says which session and thread each rollout belongs to: the `Files` of Codex's entry."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from brimful import paths
from brimful.clients.codex import header, rollouts, tail
from brimful.clients.codex.header import Header
from brimful.clients.codex.homes import ARCHIVE, LOCKS, SESSIONS, root_of
from brimful.clients.codex.rollouts import Rollout
from brimful.clients.files import open_start
from brimful.clients.jsonl import source_of
from brimful.model.source import AgentMeta, Source
from brimful.redact import shown

NAME = "codex"
_NEIGHBOURS = 40
_PEEK = 2048  # bytes
_DEEPEST_AGENT = 8
_sessions: dict[str, str] = {}  # by thread. It never changes, and finding it out opens a file.


def _is_plainly_main(path: str) -> bool:
    """A first line is some 20 kB, but a main thread's shows what it is near its start."""
    with suppress(OSError), open_start(path) as stream:
        start = stream.read(_PEEK)
        return b'"source":"' in start and b'"parent_thread_id"' not in start
    return False


def _session_named(found: Header, path: str) -> str | None:
    """Older clients name only a subagent's parent, which may itself be a subagent."""
    if not found.parent:
        return None
    if found.session_id and found.session_id != found.id:
        return found.session_id
    for _ in range(_DEEPEST_AGENT):
        others = rollouts.around(path) if found.is_nested else ()
        files = [each.path for each in others if each.thread == found.parent]
        above = next(filter(None, map(header.read, files)), None)
        if not (above and above.parent):
            break
        found = above
    return found.parent


def session_id(rollout: Rollout) -> str:
    thread, path = rollout.thread, rollout.path
    if thread not in _sessions:
        if _is_plainly_main(path):
            _sessions[thread] = thread
        elif found := header.read(path):
            _sessions[thread] = shown(_session_named(found, path)) or thread
    return _sessions.get(thread, thread)


def _after_its_past(rollout: Rollout, modified: float) -> float:
    """The file that continues a thread counts as written last, even if a copy mixed the times."""
    past = [
        source_of(each.path, "", "", NAME).modified
        for each in rollouts.around(rollout.path)
        if each.thread == rollout.thread and each.id < rollout.id
    ]
    return max(modified, max(past, default=0) + len(past) / 1000)


def _source(rollout: Rollout) -> Source:
    session = session_id(rollout)
    agent = "" if session == rollout.thread else rollout.thread
    source = source_of(rollout.path, session, agent, NAME)
    if rollout.id != rollout.thread and source.modified:
        return replace(source, modified=_after_its_past(rollout, source.modified))
    return source


def _has_begun(source: Source) -> bool:
    """An empty file cannot say yet whether it is a subagent's."""
    return bool(source.size or not source.modified)


def list_sources(root: Path) -> Iterator[Source]:
    return filter(_has_begun, map(_source, rollouts.in_root(root)))


def folders(root: Path) -> list[Path]:
    return [root / SESSIONS, root / ARCHIVE, root / LOCKS]


def source_at(path: Path, root: Path) -> Source | None:
    rollout = rollouts.named(str(path), path.name)
    if rollout and root_of(str(path)) == root and _has_begun(source := _source(rollout)):
        return source
    return None


def path_in(real: Path, root: Path) -> Path | None:
    for folder in root / SESSIONS, root / ARCHIVE:
        if real.is_relative_to(target := paths.real(folder)):
            return folder / real.relative_to(target)
    return None


def find_main(root: Path, session_id: str) -> Source | None:
    own = sorted((r for r in rollouts.in_root(root) if r.thread == session_id), reverse=True)
    mains = [source for source in map(_source, own) if source.size and not source.agent]
    return max(mains, key=lambda source: source.modified, default=None)


def neighbours(main: Source) -> list[Source]:
    """The session's earlier files, and the sessions that began last. Folders tell no project."""
    others = sorted((r for r in rollouts.around(main.path) if r.path != main.path), reverse=True)
    own = [each for each in others if each.thread == main.session_id]
    latest = [each for each in others[:_NEIGHBOURS] if each.thread != main.session_id]
    return [source for source in map(_source, own + latest) if source.size and not source.agent]


def side_sources(main: Source) -> list[Source]:
    """A session's subagents, with the latest file of each."""
    session, timed = main.session_id, rollouts.is_timed(main.session_id)
    agents = {
        rollout.thread: rollout
        for rollout in sorted(rollouts.around(main.path))
        if (rollout.thread > session if timed else rollout.thread != session)
        and session_id(rollout) == session
    }
    return list(map(_source, agents.values()))


def session_of(source: Source) -> str:
    return source.session_id


def agent_meta(source: Source) -> AgentMeta:
    if not (found := header.read(source.path)):
        return AgentMeta()
    return AgentMeta(
        agent_type=found.role,
        description=found.agent_path.rpartition("/")[2] if found.agent_path else None,
        parent_agent_id=None if found.parent == source.session_id else found.parent,
        finished=not tail.is_mid_turn(source.path),
    )


def recognises(path: Path) -> bool:
    return bool(rollouts.named(str(path), path.name) or header.read(str(path)))


def outside_source(path: Path) -> Source:
    if rollout := rollouts.named(str(path), path.name):
        return _source(rollout)
    found = header.read(str(path))
    return source_of(str(path), (found and shown(found.id)) or path.stem, "", NAME)


def restat(source: Source) -> Source:
    if rollout := rollouts.named(source.path, Path(source.path).name):
        return _source(rollout)
    return source_of(source.path, source.session_id, source.agent, NAME)


def last_time(source: Source) -> float | None:
    return tail.last_time(source.path)
