"""Finds Claude Code's config folders and the transcripts in them, by listing folders."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from brimful import paths
from brimful.clients.claude import tail
from brimful.clients.claude.records import version
from brimful.clients.files import open_shared, read_json
from brimful.model.source import COMPACTION_CALLS, AgentMeta, Source
from brimful.redact import shown

_CALLS_FILE = "calls.jsonl.record"
_SETTLED = 60  # seconds
_FOLDERS_SINCE = (2, 1, 20)
_DESKTOP = "local-agent-mode-sessions"


def default_root() -> Path:
    return paths.expand(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def desktop_roots() -> list[Path]:
    """The config folder of each session that the desktop app keeps apart."""
    home = Path.home()
    apps = [home / "Library/Application Support/Claude", home / ".config/Claude"]
    if roaming := os.environ.get("APPDATA"):
        apps.append(Path(roaming, "Claude"))
    if local := os.environ.get("LOCALAPPDATA"):
        apps += Path(local, "Packages").glob("Claude_*/LocalCache/Roaming/Claude")
    return sorted(root for app in apps for root in (app / _DESKTOP).glob("*/*/*/.claude"))


def find_roots(given: Iterable[str | Path] = (), added: Iterable[str] = ()) -> list[Path]:
    """The `given` roots, or the default, the desktop app's and the user's. Some may not exist."""
    roots = list(given) or [default_root(), *desktop_roots(), *added]
    return list(dict.fromkeys(paths.real(r) for r in roots))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def _source(path: str, session_id: str, agent: str) -> Source:
    # A name that is no text cannot be stored. Spelt out, it is listed as an unreadable file.
    if not (path + session_id + agent).isascii():
        path, session_id, agent = (
            n.encode(errors="backslashreplace").decode() for n in (path, session_id, agent)
        )
    try:
        status = os.stat(path)  # noqa: PTH116  (Windows' directory listings lag behind appends)
    except (OSError, ValueError):
        return Source(path, session_id, agent, "missing", 0, 0.0)
    return Source(path, session_id, agent, tail.stamp(status), status.st_size, status.st_mtime)


def _identify(name: str, session_folder: str) -> tuple[str, str] | None:
    """The session and agent of a file, from its name and the session folder that it is under."""
    if name.startswith("agent-") and name.endswith(".jsonl"):
        return session_folder, shown(name[6:-6]) or "subagent"
    if session_folder:
        return (session_folder, COMPACTION_CALLS) if name == _CALLS_FILE else None
    return (name[:-6], "") if name.endswith(".jsonl") else None


def _walk(folder: str, session_folder: str) -> Iterator[Source]:
    for entry in _entries(folder):
        if entry.is_dir(follow_symlinks=False):
            if entry.name not in ("tool-results", "memory"):
                yield from _walk(entry.path, session_folder or entry.name)
        elif who := _identify(entry.name, session_folder):
            yield _source(entry.path, *who)


def list_sources(root: Path) -> Iterator[Source]:
    for project in _entries(str(root / "projects")):
        yield from _walk(project.path, "")


def source_at(path: Path, root: Path) -> Source | None:
    """The transcript at a path under `root`, or None where the path names something else."""
    if not path.is_relative_to(root / "projects"):
        return None
    parts = path.relative_to(root / "projects").parts
    who = len(parts) > 1 and _identify(parts[-1], parts[1] if len(parts) > 2 else "")
    return _source(str(path), *who) if who else None


def _main_source(path: Path) -> Source:
    return _source(str(path), path.name.removesuffix(".jsonl"), "")


def find_main(root: Path, session_id: str) -> Source | None:
    """A session's main transcript, without listing any project's files."""
    if not session_id or Path(session_id).name != session_id:
        return None
    files = (Path(entry.path, f"{session_id}.jsonl") for entry in _entries(str(root / "projects")))
    found = [source for source in map(_main_source, files) if source.modified]
    return max(found, key=lambda source: source.modified, default=None)


def neighbours(main: Source) -> list[Source]:
    """The other sessions in a session's folder, most lately written first."""
    named = ((e.path, _identify(e.name, "")) for e in _entries(str(Path(main.path).parent)))
    found = [_source(path, *who) for path, who in named if who and not who[1] and path != main.path]
    return sorted(found, key=lambda source: -source.modified)


def session_of(source: Source) -> str:
    if source.session_id:
        return source.session_id
    with suppress(OSError), open_shared(source.path) as stream:
        for record in tail.records_at(stream, 0):
            return record.session_id or ""
    return ""


def keeps_agents_flat(client: str | None) -> bool:
    return (0,) < version(client) < _FOLDERS_SINCE


@lru_cache(maxsize=64)
def _flat_agents(folder: str, moment: float) -> dict[str, list[tuple[str, str]]]:
    """Each session's subagents, as path and id. `moment` only ends the cached listing's life."""
    found: dict[str, list[tuple[str, str]]] = {}
    for entry in _entries(folder):
        if (who := _identify(entry.name, "")) and who[1]:
            found.setdefault(session_of(_source(entry.path, *who)), []).append((entry.path, who[1]))
    return found


def side_sources(main: Source, flat: bool = False) -> list[Source]:
    """A session's subagents and compaction calls. Clients of 2.0 kept them `flat`, beside it."""
    path = Path(main.path)
    found = list(_walk(str(path.with_suffix("")), main.session_id))
    with suppress(OSError):
        if flat:
            changed, now = path.parent.stat().st_mtime, time.time()
            # A file that has just appeared may not name its session yet.
            agents = _flat_agents(str(path.parent), changed if now - changed > _SETTLED else now)
            found += [_source(p, main.session_id, a) for p, a in agents.get(main.session_id, ())]
    return sorted(found, key=lambda source: source.path)


def agent_meta(source: Source) -> AgentMeta:
    return read_json(source.path.removesuffix(".jsonl") + ".meta.json", AgentMeta) or AgentMeta()


def outside_source(path: Path) -> Source:
    """A file that the user names. Its own name may be anything, and it may be a subagent's."""
    id, agent = path.name.removesuffix(".jsonl"), ""
    with suppress(OSError):
        if (row := tail.last_row(str(path))) and row.session_id:
            id = shown(row.session_id) or id
            agent = row.agent_id or "" if path.name.startswith("agent-") else ""
    return _source(str(path), id, agent)


def restat(source: Source) -> Source:
    return _source(source.path, source.session_id, source.agent)
