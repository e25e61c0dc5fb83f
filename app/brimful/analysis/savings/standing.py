"""What it saves to take items out of every request, and to cap what tools return."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from brimful.analysis.savings.replay import Cut
from brimful.analysis.savings.stack import Slices, Stack, Trial
from brimful.analysis.savings.timeline import Timeline
from brimful.model.levers import Cap
from brimful.model.loadout import Key, Loadout, Stretch

_SCHEMAS = ("tool", "mcp_tool")
# Given a session's loadout and one of its stretches, the group that each item belongs to, if any.
Sorter = Callable[[Timeline, Loadout, Stretch], Callable[[Key], str | None]]


@dataclass
class Share:
    """One group's part in a trial."""

    usd: float = 0.0
    carried: float = 0.0  # its tokens, summed over the main threads' requests that held it
    requests: int = 0
    sessions: set[str] = field(default_factory=set)

    @property
    def tokens_per_request(self) -> int:
        return round(self.carried / self.requests) if self.requests else 0


def spans(timeline: Timeline, loadout: Loadout) -> Iterable[tuple[Stretch, int, int]]:
    """Each stretch that holds steps, with the first of them and their number."""
    stretches = loadout.stretches.get(timeline.agent, [])
    firsts = [timeline.index_at(stretch.since) for stretch in stretches]
    for stretch, first, end in zip(stretches, firsts, [*firsts[1:], len(timeline.steps)]):  # noqa: B905
        if end > first:
            yield stretch, first, end - first


def without(
    stack: Stack,
    timelines: Iterable[Timeline],
    loadouts: Mapping[str, Loadout],
    sorter: Sorter,
    added: Mapping[str, int] | None = None,
) -> Slices[tuple[Trial, dict[str, Share]]]:
    """Leave out all the groups at once. Each gets a thread's saving by the tokens that it held.

    `added` has the tokens that come in place of a group.
    """
    shares: dict[str, Share] = defaultdict(Share)
    weights: dict[Timeline, dict[str, float]] = {}
    setups = {}
    for number, timeline in enumerate(timelines):
        if not (loadout := loadouts.get(timeline.session)):
            continue
        old, cuts, weight = stack.setups[timeline], {}, defaultdict[str, float](float)
        for stretch, first, count in spans(timeline, loadout):
            group_of, sizes, schemas = sorter(timeline, loadout, stretch), dict[str, int](), 0
            for kind, names in stretch.items.items():
                for name, tokens in names.items():
                    if group := group_of((kind, name)):
                        sizes[group] = sizes.get(group, 0) + tokens
                        schemas += tokens if kind in _SCHEMAS else 0
            for group in sizes.keys() & (added or {}).keys():
                instead = min(sizes[group], (added or {})[group])
                sizes[group], schemas = sizes[group] - instead, max(0, schemas - instead)
            earlier = old.cuts.get(first, Cut())
            cuts[first] = Cut(earlier.tokens + sum(sizes.values()), earlier.schemas + schemas)
            for group, tokens in sizes.items():
                weight[group] += tokens * count
                if not timeline.agent:
                    shares[group].carried += tokens * count
                    shares[group].requests += count
                    shares[group].sessions.add(timeline.session)
        if any(weight.values()):
            setups[timeline], weights[timeline] = replace(old, cuts=cuts), weight
        if number % 50 == 49:
            yield
    trial = yield from stack.trial(setups)
    for timeline, held in weights.items():
        each_token = trial.saved[timeline] / sum(held.values())
        for group, carried in held.items():
            shares[group].usd += carried * each_token
    return trial, dict(shares)


def capped(
    stack: Stack, timelines: Iterable[Timeline], loadouts: Mapping[str, Loadout], cap: Cap
) -> Slices[tuple[Trial, int]]:
    """Also gives the number of results that are over the cap."""
    setups, count = {}, 0
    for timeline in timelines:
        loadout = loadouts.get(timeline.session)
        old, trims = stack.setups[timeline], None
        for output in loadout.outputs.get(timeline.agent, ()) if loadout else ():
            over = output.action is cap.action and output.characters > cap.characters
            if over and 0 < (index := timeline.index_at(output.time)) < len(timeline.steps):
                trims = trims or dict(old.trims)
                # A result cannot have brought in more than the context really grew by.
                now, before = (timeline.steps[n].request.context for n in (index, index - 1))
                tokens = output.tokens * (1 - cap.left / output.characters)
                trims[index] = max(0, min(trims.get(index, 0) + tokens, now - before))
                count += 1
        if trims:
            setups[timeline] = replace(old, trims=trims)
    return (yield from stack.trial(setups)), count
