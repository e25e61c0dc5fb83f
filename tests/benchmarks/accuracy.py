"""Replays real sessions, line by line, and scores warnings, runway and notifications.

    python -m tests.benchmarks.accuracy

The sessions are written to an empty root in the order in which they began, so the earlier ones
teach the later ones their limits. The source may be either client's root.
No settings file and no process is in view.
"""

import os
import statistics
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from brimful import clients
from brimful.analysis.meter import alerts
from brimful.analysis.meter.runway import SAMPLE, runway
from brimful.model.status import Level
from brimful.services.session import inspection
from brimful.services.session.meter import Meter
from brimful.services.workspace import Workspace
from brimful.settings import QUIET_CLUES, Settings
from tests.benchmarks import corpus

SETTINGS = Settings()
BREAK = 600
GROWTHS = 20_000, 50_000


def words(status):
    return clients.named(status.client).words


@dataclass
class Cycle:
    """`ending` is auto, manual or open."""

    session: str
    model: str | None = None
    warned_at: int | None = None  # the number of requests made by then
    warned_of: int | None = None
    warned_fill: float | None = None
    requests: int = 0
    refuted: int = 0  # false alarms: it ran on, and the limit rose by over a quarter
    ending: str = "open"
    forecasts: list = field(default_factory=list)


@dataclass
class Replay:
    session: str
    meter: Meter
    cycles: list = field(default_factory=list)
    sent: set = field(default_factory=set)
    steps: list = field(default_factory=list)  # each request, with its runway to each of GROWTHS
    status: object = None
    active: float = 0

    def read_on(self):
        """Score what the meter shows after an append."""
        thread = self.meter.reading.thread
        before, last = self.status, thread.last
        self.meter.reading.advance()
        thread = self.meter.reading.thread
        if thread.last is not last:
            self.meter.gauge.refresh()  # the replay's clock runs faster than the real one
        self.status = status = self.meter.status()
        if before:
            self.wait(before, last, status.updated)
        self.cycles = self.cycles or [Cycle(self.session)]
        if status.cycle == len(self.cycles):
            self.cycles[-1].ending = "auto" if status.last_compaction.auto else "manual"
            if status.last_compaction.auto:
                self.sent.add(f"compaction:{status.cycle}")
            self.cycles.append(Cycle(self.session))
        cycle, made = self.cycles[-1], status.requests - (before.requests if before else 0)
        cycle.model, cycle.requests = status.model, cycle.requests + made
        if made and thread.last:
            recent = thread.recent(SAMPLE + 1)
            self.steps.append((thread.last, {more: runway(recent, more) for more in GROWTHS}))
            if status.runway:
                cycle.forecasts.append((cycle.requests, status.runway))
        if cycle.warned_of and (status.limit.tokens or 0) > 1.25 * cycle.warned_of:
            cycle.refuted, cycle.warned_at, cycle.warned_of = cycle.refuted + 1, None, None
        if cycle.warned_at is None and status.level.rank >= Level.WARNING.rank:
            cycle.warned_at, cycle.warned_of = cycle.requests, status.limit.tokens
            cycle.warned_fill = status.fill
        self.sent |= {alert.key for alert in alerts.meter_alerts(status, SETTINGS, words(status))}

    def wait(self, status, last, until):
        """Let the clock run on, past the moment at which an idle session's cache would expire."""
        if until and status.updated and until > status.updated:
            self.active += min(until - status.updated, BREAK)
            moment, prices = (status.cache_expires or 0) - 30, self.meter.workspace.prices
            if status.updated < moment < until:
                alert = alerts.cache_alert(status, last, prices, SETTINGS, words(status), moment)
                self.sent |= {alert.key} if alert else set()


def in_time_order(root):
    def began(place):
        meter = Meter(workspace, place)
        while not (meter.reading.advance(1) or meter.reading.thread.updated):
            pass
        return meter.reading.thread.updated or ""

    with Workspace([root], SETTINGS) as workspace:
        return [Path(place.source.path) for place in sorted(workspace.places(), key=began)]


def replay(root, empty):
    replays = []
    with Workspace([empty], SETTINGS) as workspace:
        for original in in_time_order(root):
            copy = empty / original.relative_to(root.resolve())
            copy.parent.mkdir(parents=True, exist_ok=True)
            with original.open("rb") as lines, copy.open("wb", buffering=0) as written:
                written.write(lines.readline())  # which tells whose it is
                workspace.find_roots()
                place = workspace.place_at(copy)
                each = Replay(place.session_id[:13], Meter(workspace, place))
                for line in lines:
                    written.write(line)
                    each.read_on()
            each.meter.save()
            replays += [each] if each.steps else []
    return replays


def runway_coverage(replays, growth):
    """How often the range holds the number of requests that it really took to grow so much."""
    hits = []
    for steps in (each.steps for each in replays):
        for start, (request, forecasts) in enumerate(steps):
            for taken, (later, _) in enumerate(steps[start + 1 :], 1):
                if later.growth is None:
                    break
                if later.context - request.context >= growth:
                    hits.append(forecasts[growth].low <= taken <= forecasts[growth].high)
                    break
    return statistics.mean(hits), len(hits)


def clue_notifications(root):
    """At most one for each high clue that any request of a session would have shown."""
    counts = Counter()
    with Workspace([root], SETTINGS) as workspace:
        for place in workspace.places():
            opened = inspection.inspect(workspace, place)
            seen = set()
            while True:
                done = opened.advance(budget=20_000)
                clues = opened.report().clues
                seen |= {c.id for c in clues if c.severity == "high" and c.kind not in QUIET_CLUES}
                if done:
                    break
            counts[place.session_id[:13]] = len(seen)
    return counts


def print_warnings(cycles):
    auto = [cycle for cycle in cycles if cycle.ending == "auto"]
    scored = [cycle for cycle in auto if cycle.requests]
    leads = [(c, -1 if c.warned_at is None else c.requests - c.warned_at) for c in scored]
    timely = sorted(lead for _, lead in leads if lead >= 3)
    print(f"Warned 3+ requests ahead: {len(timely)} of {len(scored)}; leads {timely}")
    print("Missed:", [(c.session, c.model, lead) for c, lead in leads if lead < 3])
    print("Not scored, since a fork starts with them:", len(auto) - len(scored))
    print("False alarms:", [(c.session, c.model, c.refuted) for c in cycles if c.refuted])
    for ending in "manual", "open":
        warned = [c.session for c in cycles if c.ending == ending and c.warned_at is not None]
        print(f"Warned, then {ending}: {len(warned)} {warned}")
    fills = sorted(round(c.warned_fill, 2) for c in cycles if c.warned_fill)
    print("Lowest fills warned at:", fills[:5])


def main():
    root = corpus.source()
    with corpus.scratch() as environment:
        os.environ.update(environment)
        replays = replay(root, Path(environment["HOME"], "replayed").resolve())
        clues = clue_notifications(root)
    cycles = [cycle for each in replays for cycle in each.cycles]
    print(f"{len(replays)} sessions, {len(cycles)} cycles")
    print_warnings(cycles)

    ended = [c for c in cycles if c.ending == "auto"]
    held = [r.low <= c.requests - at <= r.high for c in ended for at, r in c.forecasts]
    print(f"Runway range held, to a real compaction: {statistics.mean(held):.0%} of {len(held)}")
    for growth in GROWTHS:
        print(
            "Runway range held, to {:,} more tokens: {:.0%} of {}".format(
                growth, *runway_coverage(replays, growth)
            )
        )

    rates = sorted((len(r.sent) + clues[r.session]) / max(r.active, BREAK) * 3600 for r in replays)
    median, p90 = statistics.median(rates), rates[len(rates) * 9 // 10]
    print(f"Notifications an active hour: median {median:.1f}, p90 {p90:.1f}")
    kinds = Counter(key.partition(":")[0] for each in replays for key in each.sent)
    print("By kind:", dict(kinds), "and clues", clues.total())
    alarmed = sum(any(key.startswith("habits") for key in each.sent) for each in replays)
    print(f"Habits alert: {alarmed} of {len(replays)} sessions")


if __name__ == "__main__":
    main()
