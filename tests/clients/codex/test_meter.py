"""Codex's own count, its limit and where that comes from, and the kinds of compaction."""

import json
import sqlite3
from contextlib import closing

import pytest

from brimful.demo.codex_writer import CodexWriter
from brimful.model.item import Category
from brimful.services.session import inspection, meter, serialize
from brimful.services.workspace import Workspace
from tests.helpers import LONG_AGO, report_of, status_of, use, write_json

LIMIT = "model_auto_compact_token_limit"


def configure(session, text):
    (session.root / "config.toml").write_bytes(text.encode())


def limit_of(session):
    limit = status_of(session).limit
    return limit.tokens, limit.source


def test_a_tool_s_output_counts_as_the_client_counts_it(codex):
    codex.prompt("Read it")
    use(codex, 20_000, "exec_command", "x" * 4_000, cmd="cat a.py")
    assert status_of(codex).context.tokens == 21_050
    call = codex.call("exec_command", cmd="cat b.py")
    codex.reply(22_000, 0, [call])
    codex.result(call, "x" * 120_000, metadata={"fallback_token_limit_override": 1_200})
    assert status_of(codex).context.tokens == pytest.approx(23_200, abs=3)


@pytest.mark.parametrize(("version", "added"), [("0.145.0", 30_000), ("0.177.4", 0)])
def test_earlier_thinking_counts_unless_the_server_has_counted_it(tmp_path, version, added):
    session = CodexWriter(tmp_path / "codex", model="gpt-5.5", version=version, clock=LONG_AGO)
    session.prompt("Think")
    session.reply(170_000, 30_100, thinking=30_000)
    assert status_of(session).context.tokens == 200_100
    session.prompt("Go on")
    session.reply(185_000, 0)
    report = report_of(session)
    assert status_of(session).context.tokens == report.status.context.tokens == 185_000 + added
    shares = {share.category: share.tokens for share in report.composition}
    assert (sum(shares.values()), shares.get(Category.THINKING, 0)) == (185_000 + added, added)
    session.compact(185_000)
    session.prompt("And on")
    session.reply(9_000, 0)
    assert status_of(session).context.tokens == 9_000


@pytest.mark.parametrize(
    ("window", "config", "limit", "source"),
    [
        (258_400, "", 244_800, "default"),
        (475_000, "", 450_000, "default"),
        (95_000, "model_context_window = 100000", 90_000, "model_context_window"),
        (828_400, "model_context_window = 1000000", 784_800, "default"),
        (258_400, f"\ufeff{LIMIT} = 60000\r\n", 60_000, "config.toml"),
        (258_400, f"{LIMIT} = 260000", 244_800, "caps"),
        (258_400, f'{LIMIT} = 60000\n{LIMIT}_scope = "body_after_prefix"', 70_000, "first request"),
        (258_400, "model_post_turn_compact_threshold_percent = 50", 129_200, "turn ends"),
        (258_400, f"{LIMIT} = = 1", 244_800, "not valid TOML"),
        (258_400, f'{LIMIT} = "low"', 244_800, "default"),
    ],
)
def test_the_limit_follows_the_window_and_the_configuration(codex, window, config, limit, source):
    codex.window = window
    configure(codex, config)
    codex.prompt("Go")
    codex.reply(10_000)
    tokens, said = limit_of(codex)
    assert tokens == limit and source in said


@pytest.mark.parametrize(
    ("model", "window", "config", "limit"),
    [
        ({"auto_compact_token_limit": 150_000}, 258_400, "", 150_000),
        ({"auto_compact_token_limit": 150_000}, 258_400, f"{LIMIT} = 200000", 200_000),
        ({"effective_context_window_percent": 80}, 217_600, "", 217_600),
    ],
)
def test_the_server_s_catalog_moves_the_limit(codex, model, window, config, limit):
    write_json(codex.root / "models_cache.json", {"models": [{"slug": codex.model, **model}]})
    configure(codex, config)
    codex.window = window
    codex.prompt("Go")
    codex.reply(10_000)
    assert limit_of(codex)[0] == limit


@pytest.mark.parametrize(("trust", "limit"), [("trusted", 50_000), ("untrusted", 90_000)])
def test_only_a_trusted_project_s_configuration_counts(tmp_path, trust, limit):
    project = tmp_path / "shop"
    for folder in ".git", ".codex", "src":
        (project / folder).mkdir(parents=True)
    (project / ".codex/config.toml").write_text(f"{LIMIT} = 50000")
    session = CodexWriter(tmp_path / "codex", str(project / "src"), clock=LONG_AGO)
    name = json.dumps(str(project))
    configure(session, f'{LIMIT} = 90000\n[projects.{name}]\ntrust_level = "{trust}"')
    session.prompt("Go")
    session.reply(10_000)
    assert limit_of(session)[0] == limit


def open_log(session):
    db = sqlite3.connect(session.root / "logs_2.sqlite", isolation_level=None)
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("CREATE TABLE logs (ts, ts_nanos, feedback_log_body, file, thread_id, process_uuid)")
    return db


def log_limit(db, session, limit):
    session.prompt("Go")
    body = (
        f"run_turn: post sampling token usage turn_id={session.turn} total_usage_tokens=10100"
        f" auto_compact_scope_tokens=10100 auto_compact_scope_limit=Some({limit})"
        " full_context_window_limit=Some(258400) token_limit_reached=false"
    )
    row = session.clock, body, session.thread
    db.execute("INSERT INTO logs VALUES (?, 0, ?, 'turn.rs', ?, 'pid:7:a')", row)
    session.reply(10_000)


def test_the_log_wins_and_reading_it_changes_nothing_in_the_root(codex):
    def files():
        return {path: path.read_bytes() for path in codex.root.iterdir() if path.is_file()}

    configure(codex, f"{LIMIT} = 90000")
    with closing(open_log(codex)) as db:
        log_limit(db, codex, 70_000)
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        log_limit(db, codex, 61_234)  # which is only in the write-ahead file
        before = files()
        assert limit_of(codex) == (61_234, "Codex's log")
        assert files() == before
    before = files()
    assert limit_of(codex) == (61_234, "Codex's log")
    assert files() == before and not list(codex.root.glob("*-shm"))


def test_a_log_that_is_no_database_is_passed_over(codex):
    (codex.root / "logs_2.sqlite").write_bytes(b"junk" * 999)
    codex.prompt("Go")
    codex.reply(10_000)
    assert limit_of(codex)[0] == 244_800


def fill(session, *contexts):
    session.prompt("Read the files")
    for context in contexts:
        use(session, context, "exec_command", "x" * 16_000, output=0, cmd="cat a.py")


def test_a_hidden_limit_is_learnt_from_a_compaction(codex):
    fill(codex, 50_000, 54_000, 58_000)
    codex.compact(62_000)
    codex.reply(9_000)
    tokens, source = limit_of(codex)
    assert 54_000 <= tokens <= 62_000 and "last compaction" in source
    later = CodexWriter(codex.root, clock=codex.clock + 60)
    fill(later, 10_000)
    assert limit_of(later)[0] == tokens and "earlier compaction" in limit_of(later)[1]


@pytest.mark.parametrize("version", ["0.145.0", "0.177.4"])
@pytest.mark.parametrize("kind", ["manual", "before a turn", "model change"])
def test_only_a_full_window_teaches_the_limit(tmp_path, version, kind):
    session = CodexWriter(tmp_path / "codex", version=version, clock=LONG_AGO)
    fill(session, 50_000, 54_000)
    session.reply(58_000)
    session.compact(58_100, manual=kind == "manual")
    status_of(session)  # so that the rest is read from a checkpoint
    if kind == "model change":
        session.model = "gpt-6.2-sol"
    session.prompt("Carry on")
    session.reply(9_000)
    (view,) = report_of(session).compactions
    assert view.trigger == ("manual" if kind == "manual" else "auto")
    assert serialize.report(report_of(session))["compactions"][0]["model_change"] == (
        kind == "model change"
    )
    assert status_of(session).last_compaction.auto == (kind != "manual")
    assert (limit_of(session)[0] == 244_800) == (kind != "before a turn")


def test_an_old_client_s_rollback_drops_its_turns(tmp_path):
    session = CodexWriter(tmp_path / "codex", version="0.145.0", clock=LONG_AGO)
    for text, context in ("One", 10_000), ("Two", 50_000), ("Three", 90_000):
        session.prompt(text)
        session.reply(context)
    session.event("thread_rolled_back", num_turns=2)
    session.prompt("Four")
    report = report_of(session)
    assert report.status.context.tokens == status_of(session).context.tokens < 10_200
    held = (report.items[n] for n in report.held)
    assert [item.preview for item in held if item.kind == "prompt"] == ["One", "Four"]


def test_a_rollout_that_grows_line_by_line_gives_the_result_of_one_read(tmp_path):
    first = CodexWriter(tmp_path / "codex", version="0.145.0", clock=LONG_AGO)
    fill(first, 50_000, 54_000)
    first.reply(58_000, 900, thinking=800)
    first.compact(59_000)
    fill(first, 9_000)
    lines = first.path.read_bytes().splitlines(keepends=True)
    first.path.write_bytes(b"")
    for line in lines:
        with first.path.open("ab") as stream:
            stream.write(line)
        grown = status_of(first)
    assert grown == report_of(first).status and grown.requests == 4


def test_every_recording_has_its_limit_and_its_tokens(codex_data):
    folders = sorted((codex_data / "codex-recordings").iterdir())
    for folder in folders:
        truth = json.loads((folder / "truth.json").read_text())
        # No rollout holds a call for a title, or an old client's call for a compaction.
        unheld = {"side", "compaction"} if truth["client_version"] < "0.153" else {"side"}
        held = [each for each in truth["requests"] if each["usage"] and each["kind"] not in unheld]
        with Workspace([folder / "home"]) as workspace:
            ids = {place.session_id for place in workspace.places()}
            reports = [inspection.report(workspace, id) for id in ids]
            assert {meter.status(workspace, id).limit.tokens for id in ids} == {truth["limit"]}
        assert sum(report.cost.tokens.total for report in reports) == sum(
            each["usage"]["total_tokens"] for each in held
        ), folder.name
        assert sum(len(report.compactions) for report in reports) == len(truth["compactions"])
        for report in reports:
            assert sum(each.tokens for each in report.composition) == report.status.context.tokens
    assert len(folders) == 18


def test_a_reply_on_its_prompts_line_is_still_held_after_a_restart(codex):
    codex.prompt("Go")
    codex.reply(20_000)
    lines = codex.path.read_bytes().splitlines(keepends=True)
    reply = next(n for n, line in enumerate(lines) if b'"output_text"' in line)
    start = b"".join(lines[:reply]).rstrip() + lines[reply]
    codex.path.write_bytes(start)
    assert status_of(codex).requests == 0
    with codex.path.open("ab") as stream:
        stream.writelines(lines[reply + 1 :])
    assert status_of(codex).last_request_tokens == 20_000
