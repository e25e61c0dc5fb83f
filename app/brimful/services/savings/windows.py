"""Finds today's limit for each model, and proposes a better one."""

from collections import defaultdict
from typing import NamedTuple

from msgspec.structs import replace

from brimful import formats
from brimful.analysis.meter.overrides import overridden
from brimful.analysis.savings import window
from brimful.analysis.savings.stack import Slices, Stack
from brimful.analysis.savings.timeline import Timeline, reached
from brimful.model.catalog import display_name, find_model
from brimful.model.client import Setup
from brimful.model.figure import Basis
from brimful.model.limit import Belief, Compaction, LimitFacts, Origin, Remark
from brimful.model.saving import LOSES_DETAIL, Curve, Saving
from brimful.services.savings.material import Site
from brimful.settings import Limits

_UNEXPLAINED = 0.85  # a compaction below this share of the expected limit shows a hidden one


class Today(NamedTuple):
    """The threads that share one of these get one curve."""

    model: str
    limit: int
    source: str
    hidden: bool  # sessions show it, and no settings file explains it
    long: bool  # the model has been given a longer window than its usual one


class Windows:
    def __init__(self, site: Site, own_limits: Limits) -> None:
        self._site, self._own_limits = site, own_limits
        self._setups: dict[str, Setup] = {}
        self._names: dict[str, str] = {}  # an id of each model, by its key
        self._remarks: dict[str, Remark] = {}  # those that state a model's own window
        self.groups: dict[Today, list[Timeline]] = defaultdict(list)

    def _setup(self, folder: str) -> Setup:
        if folder not in self._setups:
            self._setups[folder] = self._site.client.limits.setup(self._site.root)
            self._setups[folder].read(folder or None)
        return self._setups[folder]

    def _note_windows(self) -> None:
        """Where a client's files do not give a model's window, its latest session may state it."""
        site = self._site
        latest = {
            model: (remark, each)
            for each in site.mains
            if (loadout := site.loadouts.get(each.session))
            for model, remark in loadout.remarks.items()
            if model in self._names
        }
        for model, (remark, timeline) in latest.items():
            setup, facts = self._setup(site.folder_of(timeline)), self._facts(model, False)
            unsaid = setup.beliefs(facts).model_window
            said = setup.beliefs(replace(facts, remark=remark)).model_window
            if unsaid.basis is Basis.ASSUMED and said.basis is Basis.OBSERVED:
                self._remarks[model] = remark

    def _belief(self, folder: str, facts: LimitFacts) -> Belief | None:
        beliefs = self._setup(folder).beliefs(facts)
        beliefs = overridden(beliefs, self._own_limits, folder, facts.model)
        return beliefs.refusal or (beliefs.stated[0] if beliefs.stated else beliefs.default)

    def _facts(self, model: str, long: bool) -> LimitFacts:
        """With no version, the client's rules are the newest that Brimful knows."""
        name, remark = self._names[model], self._remarks.get(model)
        return LimitFacts(model=name, long=long or None, version=None, remark=remark)

    def _today(self, folder: str, model: str, long: bool, sign: Compaction | None) -> Today | None:
        belief = self._belief(folder, facts := self._facts(model, long))
        if not (belief and belief.figure.tokens):
            return None
        if sign and (sign.time or 0) > belief.since:
            then = self._belief(
                folder, replace(facts, version=sign.version, long=sign.long or None)
            )
            if then and reached(sign) < _UNEXPLAINED * (then.figure.tokens or 0):
                source = "where your last sessions compacted, which no settings file explains"
                return Today(model, round(reached(sign), -3), source, True, long)
        source = belief.figure.source
        if belief.origin is Origin.DEFAULT:
            source = f"{self._site.client.words.product}'s default today"
        return Today(model, belief.figure.tokens, source, belief.origin is Origin.BRIMFUL, long)

    def set_baseline(self, stack: Stack) -> Slices[None]:
        """Replay every thread at the limit that it would have today."""
        site, of_project = self._site, defaultdict(list)
        for timeline in site.timelines:
            for model, name in timeline.names.items():
                of_project[site.project_of(timeline), model].append(timeline)
                self._names.setdefault(model, name)
        self._note_windows()
        for (_, model), timelines in of_project.items():
            sign, known = window.latest_sign(timelines, model), find_model(model)
            todays: dict[tuple[str, bool], Today | None] = {}
            for timeline in timelines:
                long = bool(known and known.window < 10**6) and (
                    timeline.peaks[model] > (known.window if known else 0)
                    or any(each.compaction.long for each in timeline.restarts)
                )
                if (key := (site.folder_of(timeline), long)) not in todays:
                    todays[key] = self._today(key[0], model, long, sign)
                if today := todays[key]:
                    self.groups[today].append(timeline)
            yield
        for today, timelines in self.groups.items():
            stack.keep((yield from window.with_limit(stack, timelines, today.model, today.limit)))
            # A thread that changes its model is on one curve only.
            timelines[:] = [each for each in timelines if each.main_model == today.model]

    def _settable(self, today: Today) -> Slices[dict[int, int]]:
        """The limits that one value sets in all of a group's folders, each with that value."""
        site, facts, found = self._site, self._facts(today.model, today.long), []
        for folder in site.scope(self.groups[today]).folders:
            found.append(
                set(site.levers.windows(site.root, folder or None, facts, today.hidden).items())
            )
            yield
        return dict(set.intersection(*found))

    def propose(self, stack: Stack) -> Slices[tuple[list[Saving], list[Curve]]]:
        savings, curves = [], []
        for today, timelines in self.groups.items():
            if not any(each.usd for each in timelines):
                continue
            name, values = self._names[today.model], (yield from self._settable(today))
            # Today's limit may be known only roughly, and a neighbour would then be the same one.
            limits = [each for each in values if abs(each - today.limit) > 0.05 * today.limit]
            if not limits:
                continue
            trials = yield from window.points(stack, timelines, today.model, [*limits, today.limit])
            now = next(point for point in trials if point.limit == today.limit)
            best = window.recommend(trials, now)
            label = display_name(name) + (" (long window)" if today.long else "")
            curve = Curve(today.model, label, tuple(trials), now, best, today.source)
            if len({point.compactions for point in trials}) > 1:
                curves.append(curve)
            if best is not now:
                room = window.room_at(stack, timelines, today.limit)
                alone = yield from window.with_limit(
                    stack.baseline, timelines, today.model, best.limit
                )
                saving = self._saving(today, curve, values[best.limit], room)
                savings.append(replace(saving, usd_alone=max(0.0, alone.usd)))
                if best.usd < now.usd:
                    stack.keep(trials[best])
        return savings, curves

    def _saving(self, today: Today, curve: Curve, value: int, room: int) -> Saving:
        site, timelines, name = self._site, self.groups[today], self._names[today.model]
        now, best = curve.today, curve.recommended
        old, new = formats.tokens(now.limit), formats.tokens(best.limit)
        counts = (
            f"{formats.count(best.compactions, 'compaction')} in place of {now.compactions:,} "
            f"({best.compactions_per_day:.1f} a day in place of {now.compactions_per_day:.1f})"
        )
        if best.compactions == now.compactions:
            counts = "no more compactions than now"
        if best.limit < now.limit:
            title = f"Compact {curve.label} at {new}, not {old}"
            detail = (
                f"Every request pays to read the whole context again. Compacting sooner means "
                f"{counts}. Their summaries, cache writes and files read again are paid for in "
                f"this figure. {LOSES_DETAIL}"
            )
        else:
            title = f"Raise the limit of {curve.label} from {old} to {new}"
            dearer = best.usd - now.usd
            price = f" It would have cost {formats.dollars(dearer)} more." if dearer > 0 else ""
            detail = (
                f"At {old}, a cycle has only {formats.tokens(max(0, room))} of room for new work. "
                f"The higher limit means {counts}.{price} {LOSES_DETAIL}"
            )
        check = site.check(timelines)
        return Saving(
            id=site.id_for("compact_window", today.model, today),
            kind="compact_window",
            name=name,
            title=title,
            usd=max(0.0, now.usd - best.usd),
            usd_alone=0,
            share=0,
            basis=Basis.INFERRED,
            detail=detail,
            source=today.source,
            sessions=len({each.session for each in timelines}),
            switch=site.levers.set_window(site.scope(timelines), name, value, today.hidden),
            curve=curve,
            check=replace(check, model=today.model, before=now.limit, after=best.limit),
        )
