"""Replays real sessions, record by record, and scores warnings, runway and notifications.

python -m tests.benchmarks.accuracy
"""

import os
import statistics
from collections import Counter
from dataclasses import dataclass, field

from brimful.analysis.cost.prices import Prices
from brimful.analysis.meter import alerts
from brimful.analysis.meter.limit import resolve
from brimful.analysis.meter.runway import SAMPLE, runway
from brimful.analysis.meter.status import status_of
from brimful.analysis.meter.thread import Thread
from brimful.clients.claude import roots, tail
from brimful.clients.claude.controls import Controls
from brimful.model.catalog import find_model
from brimful.model.source import Cursor
from brimful.model.status import Level, Presence
from brimful.model.time import seconds
from brimful.services.session import inspection
from brimful.services.workspace import Workspace
from brimful.settings import QUIET_CLUES, Settings
from tests.benchmarks import corpus

SETTINGS = Settings()
PRICES = Prices({})
BREAK = 600


@dataclass
class Cycle:
    """`ending` is auto, manual, refuted (it ran past the limit that it was warned of) or open."""

    session: str
    model: str | None = None
    warned_at: int | None = None  # the number of requests made by then
    warned_of: int | None = None
    warned_fill: float | None = None
    requests: int = 0
    ending: str = "open"
    forecasts: list = field(default_factory=list)


@dataclass
class Replay:
    """Knows nothing but the transcript so far: no settings, and no other sessions."""

    session: str
    thread: Thread = field(default_factory=Thread)
    cycles: list = field(default_factory=list)
    sent: dict = field(default_factory=dict)
    status: object = None
    now: float | None = None
    active: float = 0

    def add(self, record, offset):
        if not self.cycles:
            self.cycles.append(Cycle(self.session))
        thread, cycle, count = self.thread, self.cycles[-1], self.thread.count
        self.wait_until(seconds(record.timestamp) if record.uuid else None)
        if not thread.add(record):
            return
        if len(thread.compactions) == len(self.cycles):
            cycle.ending = "auto" if thread.compactions[-1].auto else "manual"
            if cycle.ending == "auto":
                self.sent[f"compaction:{len(self.cycles)}"] = None
            self.cycles.append(cycle := Cycle(self.session))
        limit = resolve(thread, Controls(), SETTINGS.limits)
        self.status = status = status_of(
            thread, limit, SETTINGS, session_id="", path="", presence=Presence(), skipped=0
        )
        cycle.model, cycle.requests = thread.model, cycle.requests + thread.count - count
        if thread.count > count and status.runway:
            cycle.forecasts.append((cycle.requests, status.runway))
        if cycle.warned_of and (status.limit.tokens or 0) > 1.25 * cycle.warned_of:
            cycle.ending, cycle.warned_of = "refuted", None
        if cycle.warned_at is None and status.level.rank >= Level.WARNING.rank:
            cycle.warned_at, cycle.warned_of = cycle.requests, status.limit.tokens
            cycle.warned_fill = status.fill
        self.sent |= dict.fromkeys(alert.key for alert in alerts.meter_alerts(status, SETTINGS))

    def wait_until(self, time):
        """Let the clock run on, past the moment at which an idle session's cache would expire."""
        if time and self.now and time > self.now:
            self.active += min(time - self.now, BREAK)
            expires = self.status and self.status.cache_expires
            if expires and self.now < expires - 30 < time:
                last = self.thread.last
                if alert := alerts.cache_alert(self.status, last, PRICES, SETTINGS, expires - 30):
                    self.sent[alert.key] = None
        self.now = max(time or 0, self.now or 0) or None


def replay(root):
    replays = []
    for source in roots.list_sources(root):
        if not source.agent:
            each = Replay(source.session_id[:8])
            tail.read(source.path, Cursor(), each.add)
            replays += [each] if each.thread.count else []
    return replays


def warnings(replays):
    """The lead in requests of each automatic compaction on a known model, or None for a miss."""
    cycles = [cycle for each in replays for cycle in each.cycles]
    auto = [cycle for cycle in cycles if cycle.ending == "auto" and find_model(cycle.model)]
    return {
        (c.session, n): None if c.warned_at is None else c.requests - c.warned_at
        for n, c in enumerate(auto)
    }


def runway_coverage(replays, growth):
    """How often the range holds the number of requests that it really took to grow so much."""
    hits = []
    for thread in (each.thread for each in replays):
        requests = thread.requests
        for start, request in enumerate(requests):
            thread.at = start
            forecast = runway(thread.recent(SAMPLE + 1), growth)
            for steps, later in enumerate(requests[start + 1 :], 1):
                if later.growth is None:
                    break
                if later.context - request.context >= growth:
                    hits.append(forecast.low <= steps <= forecast.high)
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
            counts[place.session_id[:8]] = len(seen)
    return counts


def main():
    root = corpus.source()
    replays = replay(root)
    cycles = [cycle for each in replays for cycle in each.cycles]
    leads = warnings(replays)
    timely = sorted(lead for lead in leads.values() if lead is not None and lead >= 3)
    print(f"{len(replays)} sessions, {len(cycles)} cycles")
    print(f"Warned 3+ requests ahead: {len(timely)} of {len(leads)}; leads {timely}")
    print("Missed:", [key for key, lead in leads.items() if lead is None or lead < 3])
    unknown = [c for c in cycles if c.ending == "auto" and not find_model(c.model)]
    print("Compactions with no known model:", [(c.session, c.model, c.requests) for c in unknown])
    for ending in "refuted", "manual", "open":
        warned = [c.session for c in cycles if c.ending == ending and c.warned_at is not None]
        print(f"Warned, then {ending}: {warned}")

    print(
        "Lowest fills warned at:",
        sorted(round(c.warned_fill, 2) for c in cycles if c.warned_fill)[:5],
    )
    ended = [c for c in cycles if c.ending == "auto"]
    held = [r.low <= c.requests - at <= r.high for c in ended for at, r in c.forecasts]
    print(f"Runway range held, to a real compaction: {statistics.mean(held):.0%} of {len(held)}")
    for growth in 20_000, 50_000:
        print(
            "Runway range held, to {:,} more tokens: {:.0%} of {}".format(
                growth, *runway_coverage(replays, growth)
            )
        )

    with corpus.scratch() as environment:
        os.environ.update(environment)
        clues = clue_notifications(root)
    rates = sorted((len(r.sent) + clues[r.session]) / max(r.active, BREAK) * 3600 for r in replays)
    median, p90 = statistics.median(rates), rates[len(rates) * 9 // 10]
    print(f"Notifications an active hour: median {median:.1f}, p90 {p90:.1f}")
    kinds = Counter(key.partition(":")[0] for each in replays for key in each.sent)
    print("By kind:", dict(kinds), "and clues", clues.total())
    alarmed = sum(any(key.startswith("habits") for key in each.sent) for each in replays)
    print(f"Habits alert: {alarmed} of {len(replays)} sessions")


if __name__ == "__main__":
    main()
