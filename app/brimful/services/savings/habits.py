"""The levers that depend on how the user works: pauses, large outputs and memory files."""

from itertools import pairwise

from msgspec.structs import replace

from brimful import formats
from brimful.analysis.savings import standing
from brimful.analysis.savings.replay import FIVE_MINUTES, HOUR
from brimful.analysis.savings.stack import Slices, Stack, Trial
from brimful.analysis.savings.timeline import Timeline
from brimful.model.figure import Basis
from brimful.model.loadout import Loadout, Stretch
from brimful.model.saving import Saving, Switch
from brimful.services.savings.material import Site

_LEAST_REQUESTS = 20
_LEAST_SHARE = 0.02  # of the sessions' cost, for the cache lifetime: the next month's pauses differ
_LEAST_BOUND = 0.005  # of it, for an upper bound
_LEAST_MEMORY, _LEAST_MEMORY_SHARE = 500, 0.001  # tokens, and share of the cost


def _with_lifetime(stack: Stack, timelines: list[Timeline], hour: bool) -> Slices[Trial]:
    return stack.trial({each: replace(stack.setups[each], hour=hour) for each in timelines})


def lifetime(site: Site, stack: Stack) -> Slices[list[Saving]]:
    """Of the main threads that ran with the lifetime which their project has today."""
    levers = site.levers
    cached = [t for t in site.mains if t.hour is not None]
    latest = {site.project_of(each): bool(each.hour) for each in cached}
    stated = {f: levers.cache_hour(site.root, f or None) for f in site.scope(cached).folders}

    def today(timeline: Timeline) -> bool:
        hour = stated[site.folder_of(timeline)]
        return latest[site.project_of(timeline)] if hour is None else hour

    found = []
    for hour in False, True:
        own = [each for each in cached if each.hour == hour == today(each)]
        if sum(len(each.times) for each in own) < _LEAST_REQUESTS:
            continue
        if not (switch := levers.set_cache_hour(site.scope(own), not hour)):
            continue
        trial = yield from _with_lifetime(stack, own, not hour)
        if trial.usd <= _LEAST_SHARE * sum(stack.outcomes[each].usd for each in own):
            continue
        alone = yield from _with_lifetime(stack.baseline, own, not hour)
        if alone.usd <= 0:  # it would pay only once other savings are applied
            continue
        stack.keep(trial)
        gaps = [then - first for each in own for first, then in pairwise(each.times)]
        pauses = sum(FIVE_MINUTES < gap <= HOUR for gap in gaps)
        seen = f"{pauses:,} of {len(gaps):,} requests came after a pause of 5 to 60 minutes"
        if hour:
            name, title = "5m", "Cache for five minutes, not an hour"
            detail = f"The one-hour cache is dearer to write, and {seen}, which is too few to gain."
        else:
            name, title = "1h", "Cache for an hour, not five minutes"
            detail = f"{seen}, and had to write the cache again. The dearer writes are paid for."
        before, after = (HOUR, FIVE_MINUTES) if hour else (FIVE_MINUTES, HOUR)
        found.append(
            Saving(
                id=site.id_for("cache", name),
                kind="cache_lifetime",
                name=name,
                title=title,
                usd=trial.usd,
                usd_alone=alone.usd,
                share=0,
                basis=Basis.INFERRED,
                detail=detail,
                sessions=len(own),
                switch=switch,
                check=replace(site.check(own), before=before, after=after),
            )
        )
    return found


def caps(site: Site, stack: Stack) -> Slices[list[Saving]]:
    found, cost = [], sum(stack.outcomes[each].usd for each in site.timelines)
    noisy = [
        each
        for each in site.timelines
        if (loadout := site.loadouts.get(each.session)) and loadout.outputs.get(each.agent)
    ]
    for cap in site.levers.caps(site.scope(site.timelines)):
        trial, count = yield from standing.capped(stack, noisy, site.loadouts, cap)
        if trial.usd > _LEAST_BOUND * cost:
            stack.keep(trial)
            alone, _ = yield from standing.capped(stack.baseline, trial.setups, site.loadouts, cap)
            found.append(
                Saving(
                    id=site.id_for("output_cap", cap.name),
                    kind="output_cap",
                    name=cap.name,
                    title=f"Cap {cap.name} at {cap.characters:,} characters",
                    usd=trial.usd,
                    usd_alone=alone.usd,
                    share=0,
                    upper_bound=True,
                    detail=f"{formats.count(count, 'result')} went over that. This is the most "
                    "that a cap can save, since the model may go on to read the rest.",
                    sessions=len({each.session for each in trial.setups}),
                    switch=cap.switch,
                    check=replace(site.check(trial.setups), after=cap.characters),
                )
            )
    return found


def _memory_files(_: Timeline, __: Loadout, stretch: Stretch) -> standing.Groups:
    files = stretch.items.get("memory", {})
    return {"memory": {path: path for path, tokens in files.items() if tokens >= _LEAST_MEMORY}}


def _short(path: str) -> str:
    """A file with the folder that it is in, from any system."""
    return "/".join(path.replace("\\", "/").split("/")[-2:])


def memory(site: Site, stack: Stack) -> Slices[list[Saving]]:
    """Brimful never edits prose, so these have no edits."""
    holding = [
        each
        for each in site.timelines
        if (loadout := site.loadouts.get(each.session))
        and any("memory" in stretch.items for stretch in loadout.stretches.get(each.agent, ()))
    ]
    trial, shares = yield from standing.without(stack, holding, site.loadouts, _memory_files)
    stack.keep(trial)
    _, alone = yield from standing.without(stack.baseline, holding, site.loadouts, _memory_files)
    least = _LEAST_MEMORY_SHARE * sum(stack.baseline.outcomes[each].usd for each in site.timelines)
    how = "Cut what is rarely needed, or move it into a skill or a rule for certain paths."
    return [
        Saving(
            id=site.id_for("memory", formats.basename(path), path),
            kind="memory",
            name=path,
            title=f"Shorten {_short(path)}",
            usd=share.usd,
            usd_alone=alone[path].usd,
            share=0,
            tokens_per_request=share.tokens_per_request,
            upper_bound=True,
            detail=f"It adds {formats.tokens(share.tokens_per_request, True)} tokens to every "
            "request once it is loaded. This is what the whole file costs.",
            source=path,
            sessions=len(share.sessions),
            switch=Switch(how),
        )
        for path, share in shares.items()
        if share.requests and share.usd > least
    ]
