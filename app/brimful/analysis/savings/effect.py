"""What the sessions since a change show of its effect.

The dollars come from replaying those sessions with the change taken back.
"""

from collections.abc import Mapping, Sequence
from statistics import median

from msgspec import Struct

from brimful import formats
from brimful.analysis.savings.compacting import Compacting
from brimful.analysis.savings.replay import HOUR, SLACK, Omission, Scenario, replay
from brimful.analysis.savings.timeline import Timeline, reached
from brimful.model.loadout import Loadout
from brimful.model.part import Action
from brimful.model.saving import Check, Effect, Saving, SavingState

_ENOUGH = 20  # requests, for a change whose effect no single one shows
_ENOUGH_CALLS = 5
_NOISE = 3_000  # tokens by which two sessions of one project can differ at their start
_LEAST_RATIO = 0.5  # of the predicted tokens, for a change to count as confirmed


class Later(Struct, frozen=True):
    """The threads of the sessions that began after a change, where it applies."""

    timelines: Sequence[Timeline]
    loadouts: Mapping[str, Loadout]
    compacting: Compacting

    @property
    def sessions(self) -> int:
        return len({each.session for each in self.timelines})

    def waiting(self, reason: str) -> Effect:
        return Effect(state=SavingState.APPLIED, detail=reason, sessions=self.sessions)

    def refuted(self, reason: str) -> Effect:
        return Effect(
            state=SavingState.REFUTED, detail=reason, sessions=self.sessions, usd=0, share=0
        )

    def saved(self, undone: Mapping[Timeline, Scenario]) -> float:
        return sum(replay(t, setup, self.compacting).usd - t.usd for t, setup in undone.items())

    def measured(self, worked: bool, detail: str, usd: float, tokens: int | None = None) -> Effect:
        without = sum(each.usd for each in self.timelines) + usd
        return Effect(
            state=SavingState.CONFIRMED if worked else SavingState.REFUTED,
            detail=detail,
            sessions=self.sessions,
            usd=usd,
            share=usd / without if without > 0 else None,
            tokens_per_request=tokens,
        )


def of_window(check: Check, later: Later) -> Effect:
    own = [each for each in later.timelines if check.model in each.peaks]
    peak = max((each.peaks[check.model] for each in own), default=0)
    points = [
        reached(restart.compaction)
        for each in own
        for restart in each.restarts
        if restart.compaction.auto and restart.model == check.model
    ]
    old, new = formats.tokens(check.before), formats.tokens(check.after)
    usd = later.saved(dict.fromkeys(own, Scenario(limits={check.model: check.before})))
    if check.after > check.before:
        if peak > check.before * SLACK:
            return later.measured(True, f"Sessions now run past {old}.", usd)
        if points:
            return later.refuted(f"Sessions still compact at about {old}.")
        return later.waiting(f"No session has reached {old} since.")
    if peak > check.after * SLACK:
        return later.refuted(f"A session ran to {formats.tokens(peak)}, past the limit of {new}.")
    # A session that ends just after a compaction has paid for it, and has not gained from it yet.
    if not points or (usd <= 0 and len(points) < 3):
        return later.waiting(f"Too few sessions have gone on past {new} since.")
    at = f"{formats.count(len(points), 'compaction')} at about {formats.tokens(median(points))}."
    return later.measured(usd > 0, at, usd)


def of_lifetime(check: Check, later: Later) -> Effect:
    mains = [each for each in later.timelines if not each.agent]
    hour = check.after == HOUR
    changed = [each for each in mains if bool(each.hour) == hour]
    if mains and not changed:
        return later.refuted("Sessions still use the earlier cache lifetime.")
    if sum(len(each.times) for each in changed) < _ENOUGH:
        return later.waiting("There have been too few requests since.")
    usd = later.saved(dict.fromkeys(changed, Scenario(hour=not hour)))
    return later.measured(usd > 0, "Sessions use the new cache lifetime.", usd)


def of_cap(check: Check, later: Later) -> Effect:
    """What a capped command would have printed is not recorded, so there are no dollars."""
    loadouts = [
        later.loadouts[id] for id in {t.session for t in later.timelines} & {*later.loadouts}
    ]
    outputs = [output for each in loadouts for own in each.outputs.values() for output in own]
    over = sum(o.action is Action.SHELL and o.characters > check.after * SLACK for o in outputs)
    if over:
        return later.refuted(f"{formats.count(over, 'result')} still went over the cap.")
    if (calls := sum(each.shell_calls for each in loadouts)) < _ENOUGH_CALLS:
        return later.waiting("Too few commands have run since.")
    detail = f"None of {formats.count(calls, 'command')} brought in more than the cap."
    return Effect(state=SavingState.CONFIRMED, detail=detail, sessions=later.sessions)


def _extensions(loadout: Loadout) -> int:
    """The most tokens that tools, servers, skills and agents took in the main thread."""
    sizes = (
        sum(sum(names.values()) for kind, names in stretch.items.items() if kind != "memory")
        for stretch in loadout.stretches.get("", ())
    )
    return max(sizes, default=0)


def fall(before: Timeline, after: Timeline, loadouts: Mapping[str, Loadout], predicted: int) -> int:
    """How many tokens fewer a later session starts with, apart from its prompt."""
    counted = before.start - after.start
    old, new = loadouts.get(before.session), loadouts.get(after.session)
    if not (old and new):
        return counted
    counted -= old.prompt_tokens - new.prompt_tokens
    # A small change is lost among all else that differs, such as the state of the repository. The
    # listings themselves then tell more than the API's count.
    listed = _extensions(old) - _extensions(new)
    return listed if predicted < _NOISE and abs(counted - listed) > predicted / 4 else counted


def of_removal(saving: Saving, later: Later, ratios: Sequence[float]) -> Effect:
    """`ratios` compare the fall in a project's first context with the predicted fall."""
    mains = [each for each in later.timelines if not each.agent]
    items = set(saving.check.items)
    openings = [
        stretches[0]
        for each in mains
        if (loadout := later.loadouts.get(each.session))
        and (stretches := loadout.stretches.get(""))
    ]
    if items and openings and all(items.issubset(stretch.keys()) for stretch in openings):
        return later.refuted("New sessions still load it.")
    if not ratios:
        return later.waiting("No new session has the same project and model as an earlier one.")
    ratio = median(ratios)
    tokens = round((saving.tokens_per_request or 0) * ratio)
    schemas = tokens if saving.kind in ("tool", "tool_search") else 0
    usd = later.saved(dict.fromkeys(mains, Scenario(cuts={0: Omission(-tokens, -schemas)})))
    way = "fewer" if tokens >= 0 else "more"
    detail = f"New sessions start with {formats.tokens(abs(tokens))} {way} tokens."
    return later.measured(ratio >= _LEAST_RATIO, detail, usd, tokens)
