"""Every saving in a range of history. The work is done in slices, which yield the share done."""

import zlib
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from brimful import __version__
from brimful.analysis.savings.stack import Slices, Stack
from brimful.analysis.savings.starts import parts_of
from brimful.analysis.savings.timeline import Timeline
from brimful.errors import BrimfulError
from brimful.model.saving import Curve, ProjectStart, Saving, Savings
from brimful.redact import RULES_VERSION, preview
from brimful.services.history.history import Filter, History
from brimful.services.savings import changes, checking, habits
from brimful.services.savings.material import Material, gather, levers_of, roots_of
from brimful.services.savings.threads import Threads
from brimful.services.savings.unused import Unused
from brimful.services.savings.windows import Windows
from brimful.store import applied, found_savings, replays
from brimful.store.applied import Applied

T = TypeVar("T")
Work = Generator[float, None, T]
_READING = 0.9  # the share of the first run's time that goes to reading transcripts


def _between(low: float, high: float, work: Generator[float | None, None, T]) -> Work[T]:
    try:
        while True:
            yield low + (high - low) * (next(work) or 0)
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
    finally:
        work.close()


def _starts(material: Material, history: History) -> Iterator[ProjectStart]:
    projects: dict[str, list[Timeline]] = defaultdict(list)
    for site in material.sites:
        for each in site.mains:
            if each.is_whole:
                projects[site.project_of(each)].append(each)
    for project, mains in projects.items():
        readable = [each for each in mains if each.session in material.loadouts] or mains
        typical = sorted(readable, key=lambda each: each.start)[len(readable) // 2]
        loadout, began = material.loadouts.get(typical.session), typical.times[0]
        parts = parts_of(typical.start, loadout, began) if loadout else ()
        name = history.projects.get(project, "unknown")
        yield ProjectStart(project, name, len(mains), typical.start, parts)


def _propose(material: Material, history: History) -> Slices[Savings]:
    """Each lever is tried on top of those before it, and the upper bounds last of all."""
    stack = Stack(material.timelines, material.compacting)
    recorded, found, curves = stack.usd, list[Saving](), list[Curve]()
    windows = [Windows(site, history.workspace.settings.limits) for site in material.sites]
    for each in windows:
        yield from each.set_baseline(stack)
    stack.fix_baseline()
    for site, own_windows in zip(material.sites, windows, strict=True):
        found += yield from Unused(site).propose(stack)
        savings, own_curves = yield from own_windows.propose(stack)
        found, curves = found + savings, curves + own_curves
        for lever in habits.lifetime, habits.caps, habits.memory:
            found += yield from lever(site, stack)
    return Savings(
        savings=tuple(replace(s, share=min(1, s.usd / recorded) if recorded else 0) for s in found),
        curves=tuple(sorted(curves, key=lambda curve: -curve.today.usd)),
        starts=tuple(sorted(_starts(material, history), key=lambda start: -start.tokens)),
        recorded_usd=recorded,
        baseline_usd=stack.baseline.usd,
        sessions=sum(len(site.sessions) for site in material.sites),
        sessions_read=sum(bool(s.path) for site in material.sites for s in site.sessions.values()),
        own_compactions=material.compacting.samples,
    )


def _modified(path: Path) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size
    return None


def _stamp(history: History, records: list[Applied]) -> str:
    workspace, roots = history.workspace, roots_of(history)
    places = {(s.client, roots[s.session_id], s.cwd) for s in history.sessions}
    levers = {client: levers_of(client) for client in {place[0] for place in places}}
    files = {path for client, root, cwd in places for path in levers[client].files(root, cwd)}
    inputs = [
        replays.stamp(workspace.ledger),
        sorted(history.ids),
        sorted((str(path), _modified(path)) for path in files),
        workspace.prices.fingerprint,
        msgspec.json.encode([workspace.settings.limits, records]),
    ]
    return f"{__version__} {RULES_VERSION} {zlib.crc32(ascii(inputs).encode())}"


def _in_view(history: History, record: Applied) -> bool:
    check, filter = record.saving.check, history.filter
    if Path(check.root) not in history.workspace.roots or filter.client not in (
        None,
        record.client,
    ):
        return False
    projects = {session.project or "" for session in history.sessions}
    return filter.project is None or not projects.isdisjoint(check.projects)


def propose(history: History, parallel: bool = False) -> Work[Savings]:
    filter = history.filter
    records = [record for record in applied.load() if changes.in_force(record)]
    key, stamp = (
        (filter.project, filter.since, filter.until, filter.client),
        _stamp(history, records),
    )
    for kept in found_savings.load():
        if (kept.filter, kept.stamp) == (key, stamp):
            return kept.savings
    yield 0
    sessions = [session for session in history.sessions if session.tokens]
    threads = Threads(history.workspace)
    material = yield from _between(0, _READING, gather(history, sessions, threads, parallel))
    found = yield from _between(_READING, 1, _propose(material, history))
    shown = [record for record in records if _in_view(history, record)]
    checks = checking.checked(history, shown, records, threads, parallel)
    made = yield from _between(_READING, 1, checks)
    threads.keep()
    done = {record.saving.id for record in records}
    savings = [*(each for each in found.savings if each.id not in done), *made]
    found = replace(found, savings=tuple(sorted(savings, key=lambda s: (-s.usd, s.id))))
    found_savings.keep(found_savings.Kept(stamp, key, found))
    return found


def find(history: History, id: str, parallel: bool = False) -> Work[Saving]:
    """A saving as it stands now, also one that was listed for another project or other dates."""
    id = id.strip()
    listed = [k.filter for k in found_savings.load() if any(s.id == id for s in k.savings.savings)]
    filters = [Filter(*each) for each in listed] if history.filter == Filter() else []
    for each in dict.fromkeys([history.filter, *filters]):
        own = history if each == history.filter else History(history.workspace, each)
        for saving in (yield from propose(own, parallel)).savings:
            if saving.id == id:
                return saving
    raise BrimfulError(f"No saving {preview(id, 80)!r}: `brimful savings` lists them")


def last_month() -> Filter:
    """The last 30 days."""
    return Filter(since=date.today() - timedelta(29))
