import json

import pytest

from brimful.clients.claude import tail
from brimful.clients.claude.records import LINES
from brimful.model.source import Cursor
from tests.helpers import report_of, run_json, status_of


def test_a_null_inside_usage_drops_nothing(session):
    iteration = {"type": "message", "model": None, "input_tokens": 20_000, "output_tokens": 100}
    session.reply(20_000, usage={"iterations": [iteration], "speed": None, "cache_creation": None})
    report = report_of(session)
    assert (report.status.context.tokens, report.cost.rows[0].label) == (20_100, "Opus 5.6")


def test_unknown_records_and_fields_are_no_fault(session):
    session.write({"type": "from-the-future", "message": 5, "data": [1]})
    session.reply(20_000, novelty={"a": [1]})
    assert (status_of(session).requests, status_of(session).skipped_lines) == (1, 0)


@pytest.mark.parametrize(
    "timestamp", [None, "soon", "9999-12-31T23:59:59Z", "0001-01-01T00:00:00Z"]
)
def test_a_request_counts_whatever_its_time(session, timestamp):
    session.reply(20_000, timestamp=timestamp)
    assert status_of(session).context.tokens == 20_100
    assert [(row["key"], row["requests"]) for row in run_json("cost")["rows"]] == [("unknown", 1)]


def test_a_cycle_of_parents_ends(session):
    session.prompt("a", uuid="a", parentUuid="b")
    session.reply(20_000, uuid="b", parentUuid="a")
    session.prompt("c", uuid="c", parentUuid="c")
    assert report_of(session).status.last_request_tokens == 20_000


def test_an_open_transcript_can_be_moved_and_deleted(session):
    session.reply(20_000)
    seen = []

    def meddle(record, offset):
        session.path.rename(session.path.with_suffix(".moved")).unlink()
        seen.append(record.type)

    LINES.read(str(session.path), Cursor(), meddle)
    assert seen == ["assistant"] and not session.path.exists()


def test_the_last_compactions_are_found_from_the_end(session):
    offsets = []
    for _ in range(3):
        session.prompt(json.dumps({"subtype": "compact_boundary"}) * 50)
        offsets.append(session.path.stat().st_size)
        session.compact(100_000)
    found = [tail.compaction_offset(str(session.path), back) for back in range(4)]
    assert found == [*reversed(offsets), 0]
