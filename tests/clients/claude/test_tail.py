import json
import os
import sys

import pytest

from brimful.clients import jsonl
from brimful.clients.claude import tail
from brimful.clients.claude.records import LINES
from brimful.demo.writer import Writer
from brimful.model.source import Cursor
from tests.helpers import report_of, run_json, status_of, use


def append(session, data):
    with session.path.open("ab") as stream:
        stream.write(data)


def test_a_lone_surrogate_keeps_its_record(session):
    session.title("half \ud83d")
    use(session, 20_000, "Bash", "bad \udcb2 byte", command="cat \ud83d")
    assert status_of(session).skipped_lines == 0
    assert report_of(session).items[-1].preview == "bad \ufffd byte"
    assert run_json("sessions")[0]["title"] == "half \ufffd"


def test_invalid_utf8_keeps_its_record(session):
    use(session, 20_000, "Bash", "caf~ au lait", command="ls")
    session.path.write_bytes(session.path.read_bytes().replace(b"~", b"\xe9"))
    assert report_of(session).items[-1].preview == "caf\ufffd au lait"


def test_a_line_separator_does_not_split_a_line(session):
    session.prompt("one~two")
    session.reply(20_000)
    session.path.write_bytes(session.path.read_bytes().replace(b"~", "\u2028".encode()))
    status = status_of(session)
    assert (status.title, status.skipped_lines, status.requests) == ("one two", 0, 1)


def test_a_null_inside_usage_drops_nothing(session):
    iteration = {"type": "message", "model": None, "input_tokens": 20_000, "output_tokens": 100}
    session.reply(20_000, usage={"iterations": [iteration], "speed": None, "cache_creation": None})
    report = report_of(session)
    assert (report.status.context.tokens, report.cost.rows[0].label) == (20_100, "Opus 5.6")


def test_a_half_written_line_is_read_once_it_is_whole(session):
    """The cut falls inside a character."""
    session.reply(20_000)
    session.reply(30_000, content="~")
    whole = session.path.read_bytes().replace(b"~", "é".encode())
    cut = whole.index("é".encode()) + 1
    session.path.write_bytes(whole[:cut])
    assert (status_of(session).requests, status_of(session).skipped_lines) == (1, 0)
    append(session, whole[cut:])
    status = status_of(session)
    assert (status.requests, status.last_request_tokens, status.skipped_lines) == (2, 30_000, 0)


@pytest.mark.parametrize(
    "save",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
        lambda data: data.rstrip(),
        lambda data: data.replace(b"\n", b"", 1),
    ],
    ids=["mark", "crlf", "blank lines", "no last newline", "two on a line"],
)
def test_how_a_file_was_saved_changes_nothing(session, save):
    session.prompt("Fix the cart")
    use(session, 20_000, "Read", "total = 0\n" * 50, file_path="/work/shop/cart.py")
    clean = status_of(session)
    session.path.write_bytes(save(session.path.read_bytes()))
    assert status_of(session) == clean


BAD = [
    b"junk",
    b"\0" * 100,
    b"[" * 100_000,
    b'{"type":"user","x":' + b"[" * 100_000 + b"]" * 100_000 + b"}",
    b"[1, 2]",
    b'"text"',
    b'{"type":"assistant","message":"text"}',
    b'{"type":"assistant","message":{"id":"a","usage":{"input_tokens":-5}}}',
    b'{"type":"assistant","message":{"id":"a","usage":{"input_tokens":1' + b"0" * 30 + b"}}}",
    b'{"type":"assistant","message":{"id":"a","usage":{"input_tokens":"12"}}}',
]


@pytest.mark.parametrize("line", BAD, ids=range(len(BAD)))
def test_a_bad_line_is_counted_and_hides_nothing(session, line):
    session.reply(20_000)
    append(session, line + b"\n")
    session.reply(30_000)
    for status in status_of(session), report_of(session).status:
        assert (status.requests, status.context.tokens, status.skipped_lines) == (2, 30_100, 1)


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


def test_a_line_past_the_limit_is_skipped(session, monkeypatch):
    monkeypatch.setattr(jsonl, "LONGEST_LINE", 6_000_000)
    session.reply(20_000)
    session.prompt("long but allowed " + "x" * 5_000_000)
    append(session, b"y" * 9_000_000)
    assert status_of(session).skipped_lines == 0  # it has not ended yet
    append(session, b"\n")
    session.reply(30_000)
    status = status_of(session)
    assert (status.requests, status.skipped_lines, status.title[:4]) == (2, 1, "long")


@pytest.mark.parametrize("contexts", [[40_000], [41_000, 42_000], [41_000, 42_000, 43_000, 44_000]])
@pytest.mark.parametrize("in_place", [True, False])
def test_a_replaced_file_is_read_anew(session, tmp_path, contexts, in_place):
    session.reply(20_000)
    session.reply(21_000)
    status_of(session)
    other = Writer(tmp_path / "other", session.session_id)
    for context in contexts:
        other.reply(context)
    if in_place:
        session.path.write_bytes(other.path.read_bytes())
    else:
        other.path.replace(session.path)
    status = status_of(session)
    assert (status.requests, status.last_request_tokens) == (len(contexts), contexts[-1])


@pytest.mark.skipif(sys.platform == "win32", reason="needs FIFOs and symlinks")
def test_things_that_are_no_files_hide_nothing(session):
    session.reply(20_000)
    folder = session.path.parent
    os.mkfifo(folder / "pipe.jsonl")
    (folder / "loop.jsonl").symlink_to("loop.jsonl")
    (folder / "again").symlink_to(folder)
    (folder / "folder.jsonl").mkdir()
    assert [found["session_id"] for found in run_json("sessions")] == [session.session_id]
    assert run_json("status")["session_id"] == session.session_id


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
