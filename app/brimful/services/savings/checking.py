"""Sets each applied saving beside what the sessions since then have shown."""

from collections.abc import Generator, Sequence

from msgspec.structs import replace

from brimful.analysis.savings import effect
from brimful.analysis.savings.effect import Later
from brimful.analysis.savings.timeline import Timeline
from brimful.model.saving import Effect, Saving
from brimful.services.history.history import Filter, History, Session
from brimful.services.savings.material import Material, Site, gather
from brimful.services.savings.threads import Threads
from brimful.store.applied import Applied

_WATCHED = 30 * 86_400  # seconds after a change. Its verdict stands from then on.
_EARLIER = (
    5  # sessions of each project before a change, among which one of the same model is sought
)
_COMPARED = 3  # sessions of each project after it


def _sessions(history: History, records: Sequence[Applied]) -> list[Session]:
    found = {}
    newest_first = sorted(history.sessions, key=lambda session: -(session.started or 0))
    for record in records:
        earlier = dict.fromkeys(record.saving.check.projects, 0)
        for session in newest_first:
            project, started = session.project or "", session.started or 0
            if project in earlier and started < record.time + _WATCHED:
                earlier[project] += started < record.time
                if earlier[project] <= _EARLIER:
                    found[session.session_id] = session
    return list(found.values())


def _ratios(site: Site, record: Applied, records: Sequence[Applied]) -> list[float]:
    """How far each project's first context fell, over how far all changes in between should."""

    def started(timeline: Timeline) -> float:
        return site.sessions[timeline.session].started or 0

    ratios = []
    for project in record.saving.check.projects:
        own = [each for each in site.mains if site.project_of(each) == project and each.is_whole]
        earlier = {each.first_model: each for each in own if started(each) < record.time}
        later = [t for t in own if started(t) >= record.time and t.first_model in earlier]
        for after in later[:_COMPARED]:
            before = earlier[after.first_model]
            predicted = sum(
                other.saving.tokens_per_request or 0
                for other in records
                if started(before) < other.time <= started(after)
                and project in other.saving.check.projects
            )
            if predicted:
                ratios.append(effect.fall(before, after, site.loadouts, predicted) / predicted)
    return ratios


def _effect(material: Material, record: Applied, records: Sequence[Applied]) -> Effect:
    saving, check = record.saving, record.saving.check
    site = next((each for each in material.sites if str(each.root) == check.root), None)
    timelines = [
        each
        for each in (site.timelines if site else ())
        if site
        and site.project_of(each) in check.projects
        and 0 <= (site.sessions[each.session].started or 0) - record.time < _WATCHED
    ]
    later = Later(timelines, material.loadouts, material.compacting)
    if not (site and timelines):
        return later.waiting("No session has begun since.")
    if saving.kind == "compact_window":
        return effect.of_window(check, later)
    if saving.kind == "cache_lifetime":
        return effect.of_lifetime(check, later)
    if saving.kind == "output_cap":
        return effect.of_cap(check, later)
    return effect.of_removal(saving, later, _ratios(site, record, records))


def checked(
    history: History,
    shown: Sequence[Applied],
    records: Sequence[Applied],
    threads: Threads,
    parallel: bool,
) -> Generator[float, None, list[Saving]]:
    """The `shown` ones of all the `records`. Later sessions count whatever the history's dates."""
    if not shown:
        return []
    everything = history if history.filter == Filter() else History(history.workspace)
    material = yield from gather(everything, _sessions(everything, shown), threads, parallel)
    found = []
    for record in shown:
        seen = _effect(material, record, records)
        found.append(replace(record.saving, state=seen.state, effect=seen, applied=record.time))
        yield 1
    return found
