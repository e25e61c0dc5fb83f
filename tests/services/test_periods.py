"""History by week, month and client, and one period beside the one before."""

from datetime import date, datetime, timedelta

import pytest

import brimful
from brimful import clients
from brimful.demo.writer import Writer
from brimful.services.history.filter import parse_days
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
