"""What it saves to take items out of every request, and to cap what tools return."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from brimful.analysis.savings.replay import Omission, Scenario
from brimful.analysis.savings.stack import Slices, Stack, Trial
from brimful.analysis.savings.timeline import Timeline
from brimful.model.levers import Cap
from brimful.model.loadout import Loadout, Stretch

_SCHEMAS = ("tool", "mcp_tool")
Sizes = dict[str, int]
Groups = Mapping[str, Mapping[str, str]]  # the group of each item that has one, by kind and name
Sorter = Callable[[Timeline, Loadout, Stretch], Groups]


@dataclass
class Portion:
    """One group's part in a trial."""

    usd: float = 0.0
    carried: float = 0.0  # its tokens, summed over the main threads' requests that held it
    requests: int = 0
    sessions: set[str] = field(default_factory=set)

    @property
    def tokens_per_request(self) -> int:
        return round(self.carried / self.requests) if self.requests else 0


def spans(timeline: Timeline, loadout: Loadout) -> list[tuple[Stretch, int, int]]:
    """Each stretch that holds steps, with the first of them and their number."""
    found, end = [], len(timeline.times)
    for stretch in reversed(loadout.stretches.get(timeline.agent, [])):
        if (first := timeline.index_at(stretch.since)) < end:
            found.append((stretch, first, end - first))
        end = first
    return found[::-1]


def _sizes(stretch: Stretch, groups: Groups, added: Mapping[str, int]) -> tuple[Sizes, Sizes]:
    """The tokens of each group's schemas, and of its other items."""
    schemas: Sizes = {}
    others: Sizes = {}
    for kind, named in groups.items():
        sizes = schemas if kind in _SCHEMAS else others
        for name, tokens in stretch.items.get(kind, {}).items():
            if group := named.get(name):
                sizes[group] = sizes.get(group, 0) + tokens
    for group in schemas.keys() & added.keys():
        schemas[group] = max(0, schemas[group] - added[group])
    return schemas, others


class _Layer:
    """The schemas, or the other items. Schemas cost less, as a cold cache often holds them."""

    def __init__(self) -> None:
        self.setups: dict[Timeline, Scenario] = {}
        self.weights: dict[Timeline, Sizes] = defaultdict(dict)

    def share_out(self, saved: Mapping[Timeline, float], shares: dict[str, Portion]) -> None:
        for timeline, usd in saved.items():
            if whole := sum(self.weights[timeline].values()):
                for group, carried in self.weights[timeline].items():
                    shares[group].usd += usd * carried / whole


def without(
    stack: Stack,
    timelines: Iterable[Timeline],
    loadouts: Mapping[str, Loadout],
    sorter: Sorter,
    added: Mapping[str, int] | None = None,
) -> Slices[tuple[Trial, dict[str, Portion]]]:
    """Leave out all the groups at once. Each gets a thread's saving by the tokens that it held.

    `added` has the schema tokens that come in place of a group's.
    """
    shares: dict[str, Portion] = defaultdict(Portion)
    front, rest = _Layer(), _Layer()
    for number, timeline in enumerate(timelines):
        loadout = loadouts.get(timeline.session)
        if not (loadout and loadout.stretches.get(timeline.agent)):
            continue
        old, front_cuts, cuts = stack.setups[timeline], {}, {}
        for stretch, first, count in spans(timeline, loadout):
            schemas, others = _sizes(stretch, sorter(timeline, loadout, stretch), added or {})
            was, size = old.cuts.get(first, Omission()), sum(schemas.values())
            front_cuts[first] = Omission(was.tokens + size, was.schemas + size)
            cuts[first] = Omission(was.tokens + size + sum(others.values()), was.schemas + size)
            for layer, sizes in (front, schemas), (rest, others):
                for group, tokens in sizes.items():
                    weights = layer.weights[timeline]
                    weights[group] = weights.get(group, 0) + tokens * count
            for group in () if timeline.agent else schemas.keys() | others.keys():
                shares[group].carried += (schemas.get(group, 0) + others.get(group, 0)) * count
                shares[group].requests += count
                shares[group].sessions.add(timeline.session)
        if timeline in front.weights:
            front.setups[timeline] = replace(old, cuts=front_cuts)
        if timeline in front.weights or timeline in rest.weights:
            rest.setups[timeline] = replace(old, cuts=cuts)
        if number % 20 == 19:
            yield
    first_trial = yield from stack.trial(front.setups)
    trial = yield from stack.trial(rest.setups)
    front.share_out(first_trial.saved, shares)
    rest.share_out({t: usd - first_trial.saved.get(t, 0) for t, usd in trial.saved.items()}, shares)
    return trial, dict(shares)


def capped(
    stack: Stack, timelines: Iterable[Timeline], loadouts: Mapping[str, Loadout], cap: Cap
) -> Slices[tuple[Trial, int]]:
    """Of threads with large results. Also gives the number of those that are over the cap."""
    setups, count = {}, 0
    for timeline in timelines:
        old, trims = stack.setups[timeline], None
        for output in loadouts[timeline.session].outputs[timeline.agent]:
            over = output.action is cap.action and output.characters > cap.characters
            if over and 0 < (index := timeline.index_at(output.time)) < len(timeline.times):
                trims = trims or dict(old.trims)
                # A result cannot have brought in more than the context really grew by.
                before, now = timeline.contexts[index - 1 : index + 1]
                tokens = output.tokens * (1 - cap.left / output.characters)
                trims[index] = max(0, min(trims.get(index, 0) + tokens, now - before))
                count += 1
        if trims:
            setups[timeline] = replace(old, trims=trims)
    return (yield from stack.trial(setups)), count
