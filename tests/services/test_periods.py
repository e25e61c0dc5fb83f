"""History by week, month and client, and one period beside the one before."""

import sqlite3
from contextlib import closing
from datetime import date, datetime, timedelta

import pytest

import brimful
from brimful import clients, paths
from brimful.demo.writer import Writer
from brimful.services.history import periods
from brimful.services.history.filter import parse_days
from brimful.store.schema import MIGRATIONS
from tests.helpers import run, run_json


def noon(day):
    return datetime.fromisoformat(f"{day}T12:00").timestamp()


@pytest.fixture
def sessions(root):
    """One request on each of a Monday, a Tuesday, a Thursday, a Friday and the next Monday."""
    for day in "2026-11-30", "2026-12-01", "2026-12-31", "2027-01-01", "2027-01-04":
        Writer(root, f"on-{day}", clock=noon(day)).reply(20_000)


def requests(cost):
    return {row.key: row.requests for row in cost.rows}


def test_weeks_start_on_monday_and_run_across_a_new_year(sessions):
    assert requests(brimful.cost(by="week")) == {"2026-11-30": 2, "2026-12-28": 2, "2027-01-04": 1}
    assert requests(brimful.cost(by="month")) == {"2026-11": 1, "2026-12": 2, "2027-01": 2}


def test_a_month_as_a_date_is_the_whole_of_it(sessions):
    assert list(requests(brimful.cost(since="2026-12", until="2026-12"))) == [
        "2026-12-01",
        "2026-12-31",
    ]
    found = run_json("cost", "--by", "month", "--until", "2026-12", "--limit", 1)
    assert [(row["key"], row["requests"]) for row in found["rows"]] == [("2026-12", 2)]


def test_months_are_read_in_words_and_a_bad_one_is_refused():
    first, last = parse_days("last-month")
    assert (first.day, last + timedelta(1)) == (1, date.today().replace(day=1))
    assert parse_days("2028/2") == (date(2028, 2, 1), date(2028, 2, 29))
    for bad in "2026-13", "12-24", "2026-":
        with pytest.raises(brimful.BrimfulError, match="Not a date"):
            parse_days(bad)


def test_history_is_filtered_and_grouped_by_client(sessions, workspace):
    brimful.cost()
    with workspace.ledger.transaction() as db:
        db.execute("UPDATE sessions SET client = 'other' WHERE id = 'on-2026-12-01'")
    by_client = brimful.cost(by="client")
    assert {row.label: row.requests for row in by_client.rows} == {"Claude Code": 4, "other": 1}
    assert len(run_json("sessions", "--client", clients.NAMES[0])) == 4
    assert "Not a client" in run("cost", "--client", "nobody").stderr


def work(root, day, requests=10, context=50_000, cwd="/work/shop", model="claude-opus-5-6"):
    session = Writer(root, cwd=cwd, model=model, clock=noon(day))
    session.cached = context - 1_003
    for _ in range(requests):
        session.reply(context)
        session.cached -= 1_000
    return session


@pytest.mark.parametrize(
    ("december", "cause"),
    [
        ({"requests": 30}, "requests"),
        ({"context": 300_000}, "context"),
        ({"model": "claude-haiku-4-5"}, "rates"),
    ],
)
def test_a_month_is_explained_by_the_one_thing_that_changed(root, december, cause):
    work(root, "2025-11-10")
    work(root, "2025-12-10", cwd="/work/blog", **december)
    change = brimful.cost(since="2025-12", until="2025-12").change
    assert (change.period.label, change.before.label) == ("December 2025", "November 2025")
    assert [(each.key, each.usd) for each in change.causes] == [(cause, pytest.approx(change.usd))]
    assert {each.label: each.usd > 0 for each in change.projects} == {"blog": True, "shop": False}
    assert sum(each.usd for each in change.models) == pytest.approx(change.usd)
    assert brimful.cost(by="month").change == change and brimful.cost().change is None


def test_misses_and_buckets_agree_with_the_report_and_outlive_the_transcript(root):
    work(root, "2025-11-10")
    session = work(root, "2025-12-10")
    session.cached = 0
    session.reply(50_000)
    session.compact(50_100)
    session.reply(30_000)  # a new cycle writes its cache anew, which is no miss
    report = brimful.report(session.path)
    brimful.cost()
    session.path.unlink()
    cost = brimful.cost(since="2025-12", until="2025-12")
    assert (cost.cache_misses.requests, cost.cache_misses.tokens) == (1, 49_997)
    assert cost.cache_misses.usd == pytest.approx(49_997 * 7.8 / 1e6)
    assert cost.cache_misses.usd == pytest.approx(report.cost.cache_misses.usd)
    assert cost.by_bucket == pytest.approx(report.cost_by_bucket)
    assert cost.change.causes[0].key == "cache_misses"
    printed = run("cost", "--by", "month").stdout
    assert "$0.39 was lost to cache misses" in printed and "More cache misses" in printed
    assert run_json("cost", "--by", "month")["change"]["before"]["since"] == "2025-11-01"


def test_a_released_ledger_gives_the_misses_of_transcripts_that_have_gone(root):
    path = paths.data_file("ledger.db")
    path.parent.mkdir(parents=True, exist_ok=True)
    root.mkdir()
    # The context, the read and the write: a first request, a hit, a miss, and a new cycle.
    counts = (50_000, 0, 50_000), (51_000, 50_000, 1_000), (52_000, 0, 52_000), (30_000, 0, 30_000)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(f"{MIGRATIONS[0]}; PRAGMA user_version = 1")
        db.execute("INSERT INTO places VALUES (?, 's')", (str(root),))
        db.executemany(
            """INSERT INTO requests VALUES
            (?, 's', '', 0, 0, ?, 'claude-opus-5-6', ?, 0, ?, 0, ?, 9, 0, 0, 0, 0)""",
            [(f"m{n}", noon("2026-12-01") + n, *each) for n, each in enumerate(counts)],
        )
    misses = brimful.cost().cache_misses
    assert (misses.requests, misses.tokens) == (1, 51_000)


@pytest.mark.parametrize(
    ("days", "earlier"),
    [
        ("2024-03-01 2024-03-31", "2024-02-01 2024-02-29"),
        ("2025-01-01 2025-02-28", "2024-11-01 2024-12-31"),
        ("2025-03-10 2025-03-16", "2025-03-03 2025-03-09"),
        ("2025-03-01 2025-03-01", "2025-02-28 2025-02-28"),
    ],
)
def test_the_period_before(days, earlier):
    assert " ".join(map(str, periods.before(*map(date.fromisoformat, days.split())))) == earlier
