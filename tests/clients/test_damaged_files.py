"""Bad lines and replaced files, for every client."""

import os
import sys

import pytest

from brimful.clients import jsonl
from brimful.demo.codex_writer import message
from brimful.demo.writer import Writer
from brimful.model.plan import PlanWindow
from brimful.services.session.meter import read_meter
from tests.helpers import report_of, run_json, status_of, use


def append(session, data):
    with session.path.open("ab") as stream:
        stream.write(data)


def test_a_lone_surrogate_keeps_its_record(any_session):
    any_session.title("half \ud83d")
    use(any_session, 20_000, "Bash", "bad \udcb2 byte", command="cat \ud83d")
    assert status_of(any_session).skipped_lines == 0
    assert report_of(any_session).items[-1].preview == "bad \ufffd byte"
    assert run_json("sessions")[0]["title"] == "half \ufffd"


def test_invalid_utf8_keeps_its_record(any_session):
    use(any_session, 20_000, "Bash", "caf~ au lait", command="ls")
    any_session.path.write_bytes(any_session.path.read_bytes().replace(b"~", b"\xe9"))
    assert report_of(any_session).items[-1].preview == "caf\ufffd au lait"


def test_a_line_separator_does_not_split_a_line(any_session):
    any_session.prompt("one~two")
    any_session.reply(20_000)
    any_session.path.write_bytes(any_session.path.read_bytes().replace(b"~", "\u2028".encode()))
    status = status_of(any_session)
    assert (status.title, status.skipped_lines, status.requests) == ("one two", 0, 1)


def test_a_half_written_line_is_read_once_it_is_whole(any_session):
    """The cut falls inside a character."""
    any_session.reply(20_000)
    any_session.reply(30_000, content="~")
    whole = any_session.path.read_bytes().replace(b"~", "é".encode())
    cut = whole.index("é".encode()) + 1
    any_session.path.write_bytes(whole[:cut])
    assert (status_of(any_session).requests, status_of(any_session).skipped_lines) == (1, 0)
    append(any_session, whole[cut:])
    status = status_of(any_session)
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
def test_how_a_file_was_saved_changes_nothing(any_session, save):
    any_session.prompt("Fix the cart")
    use(any_session, 20_000, "Read", "total = 0\n" * 50, file_path="/work/shop/cart.py")
    clean = status_of(any_session)
    any_session.path.write_bytes(save(any_session.path.read_bytes()))
    assert status_of(any_session) == clean


def test_a_line_past_the_limit_is_skipped(any_session, monkeypatch):
    monkeypatch.setattr(jsonl, "LONGEST_LINE", 6_000_000)
    any_session.reply(20_000)
    any_session.prompt("long but allowed " + "x" * 5_000_000)
    append(any_session, b"y" * 9_000_000)
    assert status_of(any_session).skipped_lines == 0  # it has not ended yet
    append(any_session, b"\n")
    any_session.reply(30_000)
    status = status_of(any_session)
    assert (status.requests, status.skipped_lines, status.title[:4]) == (2, 1, "long")


@pytest.mark.parametrize("contexts", [[40_000], [41_000, 42_000], [41_000, 42_000, 43_000, 44_000]])
@pytest.mark.parametrize("in_place", [True, False])
def test_a_replaced_file_is_read_anew(any_session, tmp_path, contexts, in_place):
    any_session.reply(20_000)
    any_session.reply(21_000)
    status_of(any_session)
    other = type(any_session)(tmp_path / "other")
    for context in contexts:
        other.reply(context)
    if in_place:
        any_session.path.write_bytes(other.path.read_bytes())
    else:
        other.path.replace(any_session.path)
    status = status_of(any_session)
    assert (status.requests, status.last_request_tokens) == (len(contexts), contexts[-1])


@pytest.mark.skipif(sys.platform == "win32", reason="needs FIFOs and symlinks")
def test_things_that_are_no_files_hide_nothing(any_session):
    any_session.reply(20_000)
    folder = any_session.path.parent
    pipe, loop, inner = (any_session.path.name[:-10] + f"{n}{n}{n}{n}.jsonl" for n in "abc")
    os.mkfifo(folder / pipe)
    (folder / loop).symlink_to(loop)
    (folder / "again").symlink_to(folder)
    (folder / inner).mkdir()
    assert [found["session_id"] for found in run_json("sessions")] == [any_session.session_id]
    assert run_json("status")["session_id"] == any_session.session_id


JUNK = [b"junk", b"\0" * 100, b"[" * 100_000, b"[1, 2]", b'"text"']
DEEP = b"[" * 1_000_000 + b"]" * 1_000_000  # Python 3.14 nests as deep as the stack allows
NO_COUNTS = b"-5", b"1" + b"0" * 30, b'"12"'
BAD = {
    "claude": [
        b'{"type":"user","x":%s}' % DEEP,
        b'{"type":"assistant","message":"text"}',
        *(
            b'{"type":"assistant","message":{"id":"a","usage":{"input_tokens":%s}}}' % count
            for count in NO_COUNTS
        ),
    ],
    "codex": [
        b'{"type":"response_item","x":%s}' % DEEP,
        b'{"type":"response_item","payload":"text"}',
        *(
            b'{"type":"token_usage_record","payload":{"usage":{"input_tokens":%s}}}' % count
            for count in NO_COUNTS
        ),
    ],
}


@pytest.mark.parametrize("number", range(10))
def test_a_bad_line_is_counted_and_hides_nothing(any_session, number):
    line = [*JUNK, *BAD["claude" if isinstance(any_session, Writer) else "codex"]][number]
    any_session.reply(20_000)
    append(any_session, line + b"\n")
    any_session.reply(30_000)
    for status in status_of(any_session), report_of(any_session).status:
        assert (status.requests, status.context.tokens, status.skipped_lines) == (2, 30_100, 1)


def test_an_unknown_record_in_a_subagents_file_is_not_taken_for_a_nested_one(session):
    session.reply(20_000)
    agent = Writer(session.root, session.session_id, clock=session.clock, agent="a")
    agent.reply(10_000)
    agent.row("some-new-type")
    agent.reply(11_000)
    assert run_json("savings", "--since", "2000-01-01") == []
    assert run_json("cost")["requests"] == 3


def test_a_rollout_that_has_lost_its_start_resumes_within_its_first_response(codex):
    codex.path.write_bytes(b"")
    codex.item(message("assistant", "Done."))
    status_of(codex)
    codex.reply(20_000, content=[])
    assert status_of(codex).context.tokens == 20_100


def test_request_ids_that_sqlite_treats_specially_are_merged_with_their_copies(session):
    stem = "msg_0123456789abcdefgh"
    ids = [stem + end for end in ("", "\0", "\0a", "\0b", "%00", "%2500", "'", '"', "\\u0000")]
    ids += ["0" * 30 + "7", "0" * 31 + "7"]
    fork = Writer(session.root, clock=session.clock + 100)
    for writer, output in (session, 100), (fork, 200):
        for id in ids:
            writer.reply(20_000, output, message={"id": id})
    cost = run_json("cost")
    assert (cost["requests"], cost["tokens"]["output"]) == (len(ids), 200 * len(ids))
    assert report_of(session).cost.requests + report_of(fork).cost.requests == len(ids)


@pytest.mark.parametrize(
    "damage", [{"window_minutes": 10**400}, {"resets_at": -1e308}, {"used_percent": 1e308}]
)
def test_an_impossible_reading_of_the_plan_leaves_the_last_sound_one(codex, workspace, damage):
    sound = {"used_percent": 40.0, "window_minutes": 300, "resets_at": 1_800_000_000}
    for window in sound, sound | damage:
        codex.rate_limits = {"primary": window}
        codex.reply(20_000)
        thread = read_meter(workspace, workspace.locate(codex.thread), {}).reading.thread
    windows = [each for reading in thread.plan.values() for each in reading.windows]
    assert windows == [PlanWindow(minutes=300, used=0.4, resets_at=1_800_000_000)]


@pytest.mark.parametrize("offset", [-1, 7, 2**63, 10**400], ids=range(4))
def test_a_fork_whose_history_ends_nowhere_keeps_its_own_requests(codex, offset):
    codex.prompt("Go")
    codex.reply(20_000)
    fork = codex.fork(codex.base() | {"end_byte_offset": offset})
    fork.reply(21_000)
    assert report_of(fork).status.context.tokens == 21_100
    assert status_of(fork).context.tokens == 21_100
