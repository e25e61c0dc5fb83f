"""Finds the transcripts in one of Claude Code's config folders, and says whose each is."""

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from brimful import paths
from brimful.clients.claude import conflicts, tail
from brimful.clients.claude.records import LINES
from brimful.clients.files import entries, extended, folder_version, open_shared, plain, read_json
from brimful.clients.jsonl import source_of
from brimful.model.source import COMPACTION_CALLS, SYNC_COPY, AgentMeta, Source
from brimful.model.time import seconds
from brimful.redact import shown

_CALLS_FILE = "calls.jsonl.record"


def _source(path: str, session_id: str, agent: str) -> Source:
    return source_of(path, session_id, agent, "claude")


def _identify(name: str, session_folder: str) -> tuple[str, str] | None:
    """The session and agent of a file, from its name and the session folder that it is under."""
    if name.startswith("agent-") and name.endswith(".jsonl"):
        return session_folder, shown(name[6:-6]) or "subagent"
    if session_folder:
        return (session_folder, COMPACTION_CALLS) if name == _CALLS_FILE else None
    return (name[:-6], "") if name.endswith(".jsonl") else None


def _original(path: str, depth: int) -> str | None:
    """Where the file would be that this one is a conflict copy of. None for any other file.

    `depth` counts the folders from the project's down to the file's.
    """
    projects, *names = path.rsplit(os.sep, depth + 1)
    originals = list(map(conflicts.original_name, names))
    return str(Path(projects, *originals)) if originals != names else None


def _has_original(original: str, depth: int) -> bool:
    if os.path.lexists(extended(original)):
        return True
    path = Path(original)  # `/cd` moves a transcript to another project, and leaves the copy
    return depth == 1 and any(
        os.path.lexists(Path(project.path, path.name)) for project in entries(str(path.parents[1]))
    )


def _copy_agent(path: str) -> str:
    return f"{SYNC_COPY}{zlib.crc32(os.fsencode(plain(path))):08x}"


def _classify(path: str, name: str, session_folder: str, depth: int) -> Source | None:
    """The one place that decides whose a file under `projects` is."""
    if not (original := _original(path, depth)):
        who = _identify(name, session_folder)
        return _source(path, *who) if who else None
    _, *names = original.rsplit(os.sep, depth)
    if not (who := _identify(names[-1], names[0] if depth > 1 else "")):
        return None
    if _has_original(original, depth):
        return _source(path, who[0], _copy_agent(path))
    # It is all that is left of its thread. A subagent keeps its whole name, which may be its own.
    return _source(path, *((who[1] and _identify(name, who[0])) or who))


def _walk(folder: str, session_folder: str = "", depth: int = 1) -> Iterator[Source]:
    in_copy = any(map(conflicts.may_be_copy, folder.rsplit(os.sep, depth)[1:]))
    for entry in entries(folder):
        name = entry.name
        if entry.is_dir(follow_symlinks=False):
            if name not in ("tool-results", "memory"):
                yield from _walk(entry.path, session_folder or name, depth + 1)
        elif in_copy or conflicts.may_be_copy(name):
            if source := _classify(entry.path, name, session_folder, depth):
                yield source
        elif who := _identify(name, session_folder):  # the same, but quicker for a plain name
            yield _source(entry.path, *who)


def list_sources(root: Path) -> Iterator[Source]:
    for project in entries(str(root / "projects")):
        yield from _walk(project.path)


def source_at(path: Path, root: Path) -> Source | None:
    """The transcript at a path under `root`, or None where the path names something else."""
    if not path.is_relative_to(root / "projects"):
        return None
    parts = path.relative_to(root / "projects").parts
    depth = len(parts) - 1
    return _classify(str(path), path.name, parts[1] if depth > 1 else "", depth) if depth else None


@lru_cache(maxsize=16)
def _linked_projects(projects: Path, version: float) -> list[Path]:
    return [Path(plain(entry.path)) for entry in entries(str(projects)) if entry.is_symlink()]


def _transcript_folders(root: Path) -> Iterator[Path]:
    yield (projects := root / "projects")
    yield from _linked_projects(projects, folder_version(projects))


def folders(root: Path) -> list[Path]:
    return [*_transcript_folders(root), root / "sessions"]


def path_in(real: Path, root: Path) -> Path | None:
    for folder in _transcript_folders(root):
        if real.is_relative_to(target := paths.real(folder)):
            return folder / real.relative_to(target)
    return None


def find_main(root: Path, session_id: str) -> Source | None:
    if not session_id or Path(session_id).name != session_id:
        return None
    name = f"{session_id}.jsonl"
    files = (project.path + os.sep + name for project in entries(str(root / "projects")))
    found = (_classify(path, name, "", 1) for path in files if os.path.lexists(path))
    mains = [source for source in found if source and source.modified and not source.agent]
    return max(mains, key=lambda source: source.modified, default=None)


def neighbours(main: Source) -> list[Source]:
    """The other sessions in a session's folder, most lately written first."""
    found = (_classify(e.path, e.name, "", 1) for e in entries(str(Path(main.path).parent)))
    others = [s for s in found if s and not s.agent and s.path != main.path]
    return sorted(others, key=lambda source: -source.modified)


def session_of(source: Source) -> str:
    if source.session_id:
        return source.session_id
    with suppress(OSError), open_shared(source.path) as stream:
        for record in LINES.records_at(stream, 0):
            return record.session_id or ""
    return ""


@lru_cache(maxsize=64)
def _flat_agents(folder: Path, version: float) -> dict[str, list[Source]]:
    """The subagents that lie directly in a project's folder, by session."""
    found: dict[str, list[Source]] = {}
    for entry in entries(str(folder)):
        if entry.name.startswith("agent-") and (source := _classify(entry.path, entry.name, "", 1)):
            found.setdefault(session_of(source), []).append(source)
    return found


@lru_cache(maxsize=64)
def _copies_in(folder: Path, version: float) -> dict[str, list[Path]]:
    """The conflict copies among a folder's entries, by their originals' names."""
    found: dict[str, list[Path]] = {}
    for entry in entries(str(folder)):
        if (original := conflicts.original_name(entry.name)) != entry.name:
            found.setdefault(original, []).append(Path(plain(entry.path)))
    return found


def _with_copies(path: Path) -> list[Path]:
    copies = _copies_in(path.parent, folder_version(path.parent))
    return [path, *copies.get(path.name, ())]


def side_sources(main: Source) -> list[Source]:
    """A session's subagents, compaction calls and conflict copies.

    Clients of 2.0 kept subagents beside the session's own file.
    """
    path, id = Path(main.path), main.session_id
    own = conflicts.original_name(path.name)
    found: list[Source] = []
    for project in (
        _with_copies(path.parent) if path.parent.parent.name == "projects" else [path.parent]
    ):
        for folder in _with_copies(project / own.removesuffix(".jsonl")):
            found += _walk(str(folder), id, 2)
        for file in _with_copies(project / own):
            copy = file != path and _classify(str(file), file.name, "", 1)
            if copy and copy.modified:
                found.append(replace(copy, agent=_copy_agent(copy.path)))
    agents = _flat_agents(path.parent, folder_version(path.parent)).get(id, ())
    found += [_source(each.path, id, each.agent) for each in agents]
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


def last_time(source: Source) -> float | None:
    with suppress(OSError):
        if row := tail.last_row(source.path):
            return seconds(row.timestamp)
    return None


def recognises(path: Path) -> bool:
    with suppress(OSError):
        return tail.last_row(str(path)) is not None
    return False
