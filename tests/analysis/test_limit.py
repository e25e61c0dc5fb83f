import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from brimful.demo.writer import Writer
from brimful.model.catalog import find_model, model_key
from brimful.model.limit import Feed
from brimful.services.session import meter
from brimful.services.session.meter import Meter
from brimful.store import feed
from tests.helpers import LONG_AGO, payload, run, run_json, status_of, write_json, write_settings

WINDOW = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"


def limit(session):
    return status_of(session).limit.tokens


def said(session, text):
    content = f"<local-command-stdout>{text}</local-command-stdout>"
    session.row("system", subtype="local_command", content=content)


@contextmanager
def client(session, *arguments, **variables):
    """A process of the test's own that stands in the registry for a running client."""
    command = [sys.executable, "-c", "import sys; print(flush=True); sys.stdin.read()", *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | variables, **pipes) as process:
        process.stdout.readline()
        session.register(process.pid, startedAt=time.time() * 1000 - 2)  # rows round down to ms
        yield


@pytest.mark.parametrize(
    ("model", "version", "expected"),
    [
        ("claude-opus-5-6", "2.1.358", 367_000),
        ("claude-opus-5-5", "2.1.333", 967_000),
        ("claude-sonnet-4-6", "2.1.358", 167_000),
        ("claude-sonnet-4-6[1m]", "2.1.358", 1_000_000),
        ("global.anthropic.claude-sonnet-4-6[1M]", "2.1.100", 967_000),
        ("claude-sonnet-4-5-20250929", "2.1.358", 200_000),
        ("claude-opus-4-5-20251101", "2.1.29", 167_000),
        ("claude-opus-4-5-20251101", "2.0.76", 155_000),
        ("claude-opus-5-7", "2.1.358", None),
        ("glm-5", "2.1.358", None),
        ("glm-5", "2.1.323", None),
        ("glm-5", "2.1.322", 167_000),
        ("glm-5[1m]", "2.1.322", 967_000),
        ("qwen3-coder", "2.0.76", 155_000),
        ("us.anthropic.claude-opus-4-8", "2.1.286", 167_000),
        ("us.anthropic.claude-opus-4-8[1m]", "2.1.286", 967_000),
        ("us.anthropic.claude-opus-4-8", "2.1.287", 967_000),
        ("us.anthropic.claude-sonnet-5", "2.1.286", 967_000),
        ("anthropic/claude-opus-4-8", "2.1.286", 967_000),
        ("acme-claude-opus-5-6-eu", "2.1.358", 367_000),
    ],
)
def test_the_table(root, model, version, expected):
    session = Writer(root, model=model.split("[")[0], version=version)
    session.reply(31_000, 0, requestedModel=model)
    status = status_of(session)
    assert (status.limit.tokens, status.limit.basis) == (expected, "assumed")
    assert status.context.tokens == 31_000  # the reserve is no usage
    assert status.fill == (expected and 31_000 / expected)


@pytest.mark.parametrize(
    ("spelling", "key"),
    [
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "sonnet-4-5"),
        ("anthropic.claude-opus-4-6-v1", "opus-4-6"),
        ("claude-haiku-4-5@20251001", "haiku-4-5"),
        ("anthropic/claude-opus-4.8", "opus-4-8"),
        ("claude-3-5-haiku-20241022", "haiku-3-5"),
        ("claude-opus-4-20250514", "opus-4"),
        ("databricks-claude-opus-4-6", "opus-4-6"),
        ("anthropic--claude-4.5-sonnet", "sonnet-4-5"),
        ("team:claude_opus_5_6-thinking", "opus-5-6"),
        ("claude-opus-5-6-distilled", "claude-opus-5-6-distilled"),
    ],
)
def test_spellings(spelling, key):
    assert model_key(spelling) == key


@pytest.mark.parametrize(("setting", "window"), [("sonnet[1m]", 1_000_000), ("opus[1m]", 200_000)])
def test_1m_from_the_model_setting(root, setting, window):
    write_json(root / "settings.json", {"model": setting})
    session = Writer(root, model="claude-sonnet-4-6", version="2.1.100")
    session.reply(100_000)
    assert status_of(session).model_window.tokens == window


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"autoCompactWindow": 200_000}, 167_000),
        ({"modelSettings": {"claude-opus-5-6": {"autoCompactWindow": 200_000}}}, 167_000),
        (
            {
                "modelSettings": {"opus": {"autoCompactWindow": 250_000}},
                "autoCompactWindow": 150_000,
            },
            217_000,
        ),
        (
            {
                "modelSettings": {"opus": {"autoCompactWindow": "auto"}},
                "autoCompactWindow": 150_000,
            },
            367_000,
        ),
        ({"modelSettings": {"sonnet": {"autoCompactWindow": 200_000}}}, 367_000),
        ({"autoCompactWindow": 50_000}, 367_000),
        ({"autoCompactWindow": "250000"}, 367_000),
        ({"autoCompactWindow": 5_000_000}, 967_000),
        ({"env": {WINDOW: "200k"}, "autoCompactWindow": 300_000}, 167_000),
        ({"env": {WINDOW: "5000"}}, 67_000),
        ({"env": {WINDOW: "lots"}}, 367_000),
        ({"env": {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "50"}}, 490_000),
        ({"env": {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "0"}}, 367_000),
        ({"env": {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": "8000"}}, 379_000),
        ({"env": {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}}, 167_000),
        ({"env": {"CLAUDE_CODE_MAX_CONTEXT_TOKENS": "300000"}}, 367_000),
        ({"env": {"DISABLE_AUTO_COMPACT": "0"}}, 367_000),
    ],
)
def test_claude_codes_settings(session, root, settings, expected):
    write_json(root / "settings.json", settings)
    session.reply(60_000)
    assert limit(session) == expected


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("settings.json", {"autoCompactEnabled": False}),
        ("settings.json", {"env": {"DISABLE_COMPACT": "true"}, "autoCompactEnabled": True}),
        (".claude.json", {"autoCompactEnabled": False}),
    ],
)
def test_with_compaction_off_the_limit_is_the_refusal(session, root, file, settings):
    write_json(root / file, settings)
    session.reply(60_000)
    status = status_of(session)
    assert (status.limit.tokens, status.auto_compact) == (977_000, False)


def test_local_settings_beat_the_projects_and_the_users(root, tmp_path):
    project = tmp_path / "shop"
    session = Writer(root, cwd=str(project), clock=LONG_AGO)
    session.reply(60_000)
    files = (
        root / "settings.json",
        project / ".claude/settings.json",
        project / ".claude/settings.local.json",
    )
    for path, window in zip(files, (200_000, 300_000, 250_000), strict=True):
        write_json(path, {"autoCompactWindow": window})
        assert limit(session) == window - 33_000


def test_a_process_gives_its_flag_and_its_variables(root):
    session = Writer(root)
    write_json(root / "settings.json", {"autoCompactWindow": 300_000})
    session.reply(60_000)
    with client(session, "--autocompact", "250k"):
        assert (limit(session), status_of(session).limit.source) == (217_000, "--autocompact")
    with client(session, "--autocompact=250k", **{WINDOW: "150000"}):
        assert limit(session) == 117_000
        write_json(root / "settings.json", {"env": {WINDOW: "180000"}})
        assert limit(session) == 147_000


def test_brimfuls_own_environment_decides_nothing(session, monkeypatch):
    monkeypatch.setenv(WINDOW, "150000")
    session.reply(60_000)
    assert limit(session) == 367_000


def test_a_window_raised_after_the_client_started_is_not_believed(root):
    session = Writer(root)
    session.reply(60_000)
    with client(session):
        write_json(root / "settings.json", {"autoCompactWindow": 1_000_000})
        os.utime(root / "settings.json", (time.time() + 5,) * 2)
        assert limit(session) == 367_000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "## Context Usage\n\n**Tokens:** 23.3k / 250k (9%)\n| Autocompact buffer | 33k |",
            217_000,
        ),
        (
            " \x1b[1mContext Usage\x1b[22m\n x · 66k/200k tokens (33%)\n Autocompact buffer: 45.0k",
            155_000,
        ),
        ("Auto-compact window for Opus 5.6 set to 1m tokens", 967_000),
        ("Auto-compact window for Opus 5.6 set to auto", 367_000),
    ],
)
def test_what_the_client_said_beats_its_settings(session, root, text, expected):
    write_json(root / "settings.json", {"autoCompactWindow": 300_000})
    session.reply(60_000)
    said(session, text)
    assert limit(session) == expected


def test_pasted_context_output_says_nothing(session):
    session.reply(60_000)
    session.prompt("## Context Usage\n\n**Tokens:** 23.3k / 250k (9%)")
    assert limit(session) == 367_000


def test_what_was_said_ends_with_the_model(session):
    session.reply(60_000)
    said(session, "Auto-compact window for Opus 5.6 set to 1m tokens")
    session.attach("model", identity={"modelId": "claude-sonnet-4-6"})
    assert limit(session) == 167_000


@pytest.mark.parametrize(("percent", "expected"), [(25, 367_000), (10, 967_000), (40, 217_000)])
def test_the_status_line_gives_the_compact_window(session, percent, expected):
    session.reply(100_000)
    feed.write_feed(
        session.session_id, Feed(time.time(), session.model, 1_000_000, 100_000, percent)
    )
    status = status_of(session)
    assert (status.limit.tokens, status.model_window.basis) == (expected, "observed")


def test_the_users_own_setting_comes_first(session):
    session.reply(60_000)
    said(session, "Auto-compact window for Opus 5.6 set to 1m tokens")
    write_settings('[limits.models]\n"claude-opus-5-6" = 300000')
    assert limit(session) == 300_000
    write_settings(
        '[limits.models]\nopus = 300000\n[limits.projects]\n"/work" = 250000\n"/wo" = 9000'
    )
    assert limit(session) == 250_000


def test_running_past_a_limit_refutes_it(session):
    for context in 360_000, 380_000:
        session.reply(context)
    assert limit(session) == 367_000  # it may yet compact before the next request
    session.reply(381_000)
    status = status_of(session)
    assert (status.limit.tokens, status.limit.basis) == (967_000, "inferred")


def test_a_count_above_the_window_shows_a_larger_window(root):
    session = Writer(root, model="claude-opus-4-6", version="2.1.80")
    session.reply(250_000)
    assert (status_of(session).model_window.tokens, limit(session)) == (1_000_000, 967_000)


def compact_at(session, context, idle=0, trigger="auto"):
    session.reply(context - 1_500)
    session.reply(context)
    session.clock += idle
    session.compact(context + 900, trigger=trigger)
    session.reply(30_000)


@pytest.mark.parametrize(
    ("how", "expected"),
    [({}, 215_100), ({"idle": 3300}, 367_000), ({"trigger": "manual"}, 367_000)],
)
def test_an_early_compaction_corrects_the_limit_here_and_next_time(session, root, how, expected):
    compact_at(session, 216_500, **how)
    later = Writer(root, clock=LONG_AGO + 86_400)
    later.reply(30_000)
    assert (limit(later), limit(session)) == (expected, expected)


@pytest.mark.parametrize("model", ["claude-opus-5-6", "claude-sonnet-5-6"])
def test_a_compaction_teaches_for_only_a_month(session, root, model):
    compact_at(session, 216_500)
    status_of(session)
    later = Writer(root, model=model, clock=LONG_AGO + 40 * 86_400)
    later.reply(30_000)
    assert limit(later) == 367_000


def test_a_compaction_beats_even_the_users_setting(session):
    write_settings("[limits.models]\nopus = 900000")
    compact_at(session, 366_500)
    assert limit(session) == 367_000


def test_a_compaction_gives_an_unknown_model_a_limit(session):
    session.model = "glm-5"
    compact_at(session, 166_500)
    assert limit(session) == 165_100


def test_a_default_that_the_server_moved_surprises_only_once(root):
    first = Writer(root)
    with client(first):
        for context in 380_000, 410_000, 420_000:
            first.reply(context)
        assert limit(first) == 967_000
    second = Writer(root)
    second.reply(350_000)
    assert (limit(second), status_of(second).level) == (967_000, "ok")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("auto-compact-200k", 167_000),
        ("auto-compact-400k", 367_000),
        ("auto-compact-1m", 967_000),
        ("auto-compact-1m-old-default", 967_000),
        ("auto-compact-reactive", 200_000),
        ("custom-window", 117_000),
        ("interactive", 367_000),
    ],
)
def test_recorded_limits_are_right_before_and_after_the_compaction(
    recordings, root, workspace, name, expected
):
    config = recordings / name / "config"
    (recorded,) = (
        p for p in config.glob("projects/*/*.jsonl") if b"compact_boundary" in p.read_bytes()
    )
    write_json(root / "settings.json", json.loads((config / "settings.json").read_text()))
    path = root / "projects" / "shop" / recorded.name
    path.parent.mkdir(parents=True)
    whole = recorded.read_bytes()
    path.write_bytes(whole[: whole.rindex(b"\n", 0, whole.index(b"compact_boundary")) + 1])
    before = meter.status(workspace, "latest")
    assert (before.limit.tokens, before.level) == (expected, "critical")
    path.write_bytes(whole)
    after = meter.status(workspace, "latest")
    assert (after.limit.tokens, after.level) == (expected, "ok")


def test_an_overrun_is_forgotten_when_a_later_session_compacts_short_of_it(root):
    first = Writer(root)
    with client(first):
        for context in 380_000, 410_000, 420_000:
            first.reply(context)
        status_of(first)
    compact_at(Writer(root, clock=time.time() + 1), 366_500)
    third = Writer(root, clock=time.time() + 60)
    third.reply(350_000)
    assert limit(third) == 367_000


def test_a_failed_compaction_teaches_other_sessions_nothing(root):
    first = Writer(root)
    with client(first):
        for context in 366_000, 378_000, 381_000:
            first.reply(context)
        status_of(first)
    (second := Writer(root)).reply(350_000)
    assert limit(second) == 367_000


@pytest.mark.parametrize(
    ("before", "variables", "expected"),
    [
        (lambda s: said(s, "## Context Usage\n**Tokens:** 9k / 1m (1%)"), {}, 367_000),
        (lambda s: said(s, "## Context Usage\n**Tokens:** 9k / 300k (3%)"), {}, 267_000),
        (lambda s: said(s, "Auto-compact window for Opus set to auto"), {WINDOW: "200k"}, 167_000),
        (
            lambda s: (s.reply(600_000), s.reply(610_000), s.compact(1, trigger="manual")),
            {},
            367_000,
        ),
        (lambda s: compact_at(s, 966_500), {}, 367_000),
    ],
)
def test_a_resumed_session_is_not_bound_by_its_old_process(session, before, variables, expected):
    session.reply(20_000)
    before(session)
    session.clock = None
    with client(session, **variables):
        session.reply(150_000)
        assert limit(session) == expected


@pytest.mark.parametrize("name", ["my  app", "仕事\u3000用", "ghp_" + "a1" * 15])
def test_a_projects_settings_are_found_whatever_its_name(root, tmp_path, name):
    write_json(tmp_path / name / ".claude/settings.json", {"autoCompactWindow": 200_000})
    session = Writer(root, cwd=str(tmp_path / name))
    session.reply(160_000)
    assert limit(session) == 167_000


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks")
def test_claude_json_is_found_beside_a_symlinked_root(session):
    session.reply(60_000)
    (Path.home() / ".claude").symlink_to(session.root)
    write_json(Path.home() / ".claude.json", {"env": {WINDOW: "200000"}})
    assert limit(session) == 167_000


def test_a_gateways_alias_is_no_change_of_model(session):
    session.model = "glm-5"
    session.attach("model", identity={"modelId": "team-default"})
    said(session, "## Context Usage\n**Tokens:** 9k / 200k (5%)")
    for _ in range(2):
        session.reply(160_000, requestedModel="team-default")
        assert limit(session) == 167_000


def test_the_settings_flag(root, tmp_path):
    write_json(root / "settings.json", {"autoCompactWindow": 300_000})
    write_json(tmp_path / "given.json", {"autoCompactWindow": 200_000})
    (session := Writer(root)).reply(60_000)
    for value in '{"autoCompactWindow": 200000}', str(tmp_path / "given.json"):
        with client(session, "--settings", value):
            assert limit(session) == 167_000


def test_the_status_line_leaves_a_reactive_limit_alone(session):
    session.model = "claude-sonnet-4-6"
    session.reply(30_000, requestedModel="claude-sonnet-4-6[1m]")
    feed.write_feed(session.session_id, Feed(time.time(), session.model, 1_000_000, 30_000, 3))
    assert limit(session) == 1_000_000


def test_a_hook_sees_what_status_sees(root):
    session = Writer(root)
    with client(session, "--autocompact", "800k"):
        for context in 500_000, 510_000, 700_000:
            session.reply(context)
        assert (
            "of 767k" in run("hook", input=json.dumps(payload(session, "UserPromptSubmit"))).stdout
        )
    (later := Writer(root)).reply(360_000)
    assert limit(later) == 367_000


def test_a_limit_can_be_set_by_the_name_that_is_shown(session):
    write_settings('[limits.models]\n"Opus 5.6" = 200000')
    session.reply(60_000)
    assert limit(session) == 200_000


def test_historys_peak_fill_uses_the_real_limit(session, root):
    write_json(root / "settings.json", {"autoCompactWindow": 200_000})
    session.reply(150_200, 100)
    assert run_json("sessions")[0]["peak_fill"] == 0.9


def test_settings_that_are_no_json_are_named(session):
    (session.root / "settings.json").write_text('{"autoCompactWindow": 200000,}')
    session.reply(20_000)
    limit = status_of(session).limit
    assert limit.tokens == 367_000 and "user settings cannot be read as JSON" in limit.source
    (session.root / "settings.json").write_text("\ufeff\n", encoding="utf-8")
    assert "JSON" not in status_of(session).limit.source


@pytest.mark.parametrize("ending", [":free", "-fast", "-1m", "-20260205-eu", "@eu-west-1", " (eu)"])
def test_a_gateways_suffix_keeps_the_window_but_not_the_price(ending):
    model = f"gw/claude-opus-4-6{ending}"
    assert find_model(model) == find_model("claude-opus-4-6")
    assert model_key(model) != "opus-4-6"


@pytest.mark.parametrize(
    "model", ["claude-opus-5-7-eu", "claude-opus-5-61", "claude-opus-5-6-1", "claude-opus-5.6.1:x"]
)
def test_a_longer_version_is_another_model(model):
    assert find_model(model) is None


@pytest.mark.parametrize(
    ("settings", "id"),
    [
        ({}, "msg_bdrk_01"),
        ({}, "msg_vrtx_01"),
        ({"env": {"CLAUDE_CODE_USE_FOUNDRY": "1"}}, "msg_01"),
        ({"model": "eu.anthropic.claude-opus-4-7"}, "msg_01"),
    ],
)
def test_an_old_client_on_a_cloud_has_200k(root, settings, id):
    write_json(root / "settings.json", settings)
    session = Writer(root, model="claude-opus-4-7", version="2.1.200")
    session.reply(165_000, message={"id": id})
    assert limit(session) == 167_000
    session.reply(230_000, message={"id": id + "b"})
    assert limit(session) == 967_000


def test_an_old_client_caps_the_window_of_an_unknown_model(root):
    write_json(root / "settings.json", {"env": {WINDOW: "1000000"}})
    (session := Writer(root, model="kimi-k3", version="2.1.138")).reply(60_000)
    assert limit(session) == 167_000


@pytest.mark.parametrize(
    ("arguments", "variables", "expected"),
    [
        (["--autocompact", "500"], {}, 467_000),
        (["--autocompact=1000"], {}, 967_000),
        (["--autocompact", "100"], {}, 67_000),
        (["--autocompact", "150000"], {}, 117_000),
        ([], {WINDOW: "500"}, 67_000),
    ],
)
def test_only_the_flag_counts_in_thousands(root, arguments, variables, expected):
    (session := Writer(root)).reply(60_000)
    with client(session, *arguments, **variables):
        assert limit(session) == expected


def test_a_limit_names_where_it_comes_from(root, tmp_path, workspace):
    session = Writer(root, cwd=str(tmp_path))
    session.reply(60_000)

    def origin():
        reader = Meter(workspace, workspace.place_at(session.path))
        reader.reading.advance()
        reader.gauge.look(workspace.clients().get(session.session_id))
        found = reader.gauge.limit(reader.reading.thread)
        return found.origin, found.limit.source

    assert origin() == ("default", "the bundled table")
    with client(session, **{WINDOW: "300k"}):
        assert origin() == ("variable", f"{WINDOW} in Claude Code's environment")
    write_json(tmp_path / ".claude/settings.json", {"env": {WINDOW: "300k"}})
    assert origin() == ("settings", f"{WINDOW} in project settings")
    session.clock = time.time() + 1
    compact_at(session, 146_500)
    assert origin() == (
        "learnt",
        "this session's last compaction, which puts it between 145,100 and 147,400",
    )


@pytest.mark.parametrize(
    ("asked", "heard", "expected"),
    [
        ("claude-sonnet-4-6", ("claude-opus-5-6", 1_000_000), 200_000),
        ("claude-sonnet-4-6", ("claude-sonnet-4-6[1m]", 1_000_000), 200_000),
        ("claude-sonnet-4-6[1m]", ("claude-sonnet-4-6", 200_000), 1_000_000),
        ("claude-sonnet-4-6", ("claude-sonnet-4-6", 1_000_000), 1_000_000),  # a plan that has 1M
        ("claude-sonnet-4-6[1m]", ("claude-sonnet-4-6[1m]", 200_000), 200_000),  # 1M is off
    ],
)
def test_a_status_line_that_the_transcript_contradicts_loses(session, asked, heard, expected):
    session.model = "claude-sonnet-4-6"
    session.reply(60_000, requestedModel=asked)
    feed.write_feed(session.session_id, Feed(time.time(), *heard))
    assert status_of(session).model_window.tokens == expected


def test_a_status_line_from_before_a_switch_loses(session):
    session.reply(100_000)
    feed.write_feed(session.session_id, Feed(session.clock, session.model, 1_000_000, 100_000, 10))
    assert limit(session) == 967_000
    said(session, "Set model to Sonnet 4.6")
    assert limit(session) == 167_000
    said(session, "Set model to Opus 5.6")
    assert limit(session) == 367_000


def test_a_status_line_that_keeps_the_old_window_after_a_switch_loses(session):
    session.reply(100_000)
    said(session, "Set model to Sonnet 4.6")
    feed.write_feed(session.session_id, Feed(time.time(), "claude-sonnet-4-6", 1_000_000))
    assert limit(session) == 167_000
