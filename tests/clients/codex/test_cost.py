"""Each of Codex's requests counts once, on its own day and at its own rates."""

import os

import pytest

from brimful.clients.packed import zstd
from brimful.demo.codex_writer import CodexWriter
from tests.helpers import LONG_AGO, report_of, run_json, status_of, use

OLD, CURRENT = "0.145.0", "0.177.4"
both_formats = pytest.mark.parametrize("version", [OLD, CURRENT])


def started(tmp_path, version=CURRENT, **options):
    session = CodexWriter(tmp_path / "codex", version=version, clock=LONG_AGO, **options)
    session.prompt("Fix the cart")
    session.reply(10_000)
    return session


def totals():
    cost = run_json("cost")
    return cost["requests"], sum(n for name, n in cost["tokens"].items() if name != "total")


@both_formats
def test_a_subagent_does_not_count_the_history_that_it_was_given(tmp_path, version):
    session = started(tmp_path, version)
    agent = session.subagent("audit", with_history=True)
    agent.prompt("Audit it")
    agent.reply(11_000)
    report = report_of(session)
    assert totals() == (2, 21_200) == (report.cost.requests, report.cost.tokens.total)
    assert [(a.description, a.cost.requests, a.finished) for a in report.subagents] == [
        ("audit", 1, True)
    ]
    assert [each["session_id"] for each in run_json("sessions")] == [session.session_id]


def test_a_subagent_that_names_only_its_parent_counts_under_the_session(tmp_path):
    session = parent = started(tmp_path, OLD)
    for depth in 1, 2:
        spawn = {"parent_thread_id": parent.thread, "depth": depth}
        header = {"session_id": None, "source": {"subagent": {"thread_spawn": spawn}}}
        parent = CodexWriter(session.root, version=OLD, clock=parent.clock, header=header)
        parent.reply(5_000)
    first, second = report_of(session).subagents
    assert (first.parent, second.parent) == ("", first.id)
    assert [each["requests"] for each in run_json("sessions")] == [3]


@both_formats
def test_a_fork_adds_only_its_own_requests_on_its_own_day(tmp_path, version):
    session = started(tmp_path, version)
    session.clock += 3 * 86_400
    fork = session.fork()
    fork.prompt("Another way")
    fork.reply(12_000)
    assert sorted(row["requests"] for row in run_json("cost", "--by", "day")["rows"]) == [1, 1]
    report = report_of(fork)
    assert (report.cost.requests, report.status.requests) == (1, 2)
    assert [report.items[n].preview for n in report.prompts] == ["Fix the cart", "Another way"]


def test_archived_and_compressed_rollouts_count_once(tmp_path):
    session = started(tmp_path)
    before = totals(), status_of(session).context
    archived = session.root / "archived_sessions" / session.path.name
    archived.parent.mkdir()
    session.path = session.path.rename(archived)
    assert (totals(), status_of(session).context) == before
    session.path = archived.with_suffix(".jsonl.zst")
    session.path.write_bytes(zstd.compress(archived.read_bytes()))
    archived.unlink()
    assert (totals(), status_of(session).context) == before
    assert [hit["snippet"] for hit in run_json("search", "the cart")] == ["Fix the cart"]


def test_a_damaged_compressed_rollout_is_named_and_hides_no_other(tmp_path):
    whole, cut = started(tmp_path), started(tmp_path)
    packed = zstd.compress(cut.path.read_bytes())
    cut.path.rename(cut.path.with_suffix(".jsonl.zst")).write_bytes(packed[:-20])
    assert totals() == (1, 10_100) and status_of(whole).requests == 1


def test_a_compaction_call_counts_and_is_no_step(tmp_path):
    session = started(tmp_path)
    session.compact(10_100, summary_tokens=500, manual=True)
    report = report_of(session)
    assert totals() == (2, 20_700) and report.cost.tokens.total == 20_700
    assert (report.status.requests, report.unbilled_compactions) == (1, 0)
    assert {row.label for row in report.cost_by_agent} == {"Main thread", "Compactions"}


def test_cached_input_is_billed_once(tmp_path):
    session = started(tmp_path)
    session.reply(15_000)
    cost = report_of(session).cost
    assert (cost.tokens.input, cost.tokens.cache_read) == (15_000, 10_000)
    assert cost.usd == pytest.approx((15_000 * 8 + 10_000 * 0.4 + 200 * 40) / 1e6)


@pytest.mark.parametrize(
    ("model", "tier", "context", "rate"),
    [
        ("gpt-6.3-astra", "default", 272_000, 8),
        ("gpt-6.3-astra", "default", 272_001, 16),
        ("gpt-6.3-astra", "priority", 100_000, 16),
        ("gpt-6.3-astra", "fast", 300_000, 32),
        ("gpt-5.5", "priority", 300_000, 12.5),
        ("gpt-5.5", "flex", 100_000, 2.5),
        ("gpt-5.5", "flex", 300_000, 5),
    ],
)
def test_service_tiers_and_long_prompts_have_their_rates(codex, model, tier, context, rate):
    codex.model = model
    codex.event("thread_settings_applied", thread_settings={"service_tier": tier})
    codex.prompt("Go")
    codex.reply(context, 0)
    usd = pytest.approx(context * rate / 1e6)
    assert report_of(codex).cost.usd == usd and run_json("cost")["usd"] == usd


def test_a_flex_request_is_unpriced_where_its_model_has_no_flex_rate(codex):
    codex.model = "gpt-5.1-codex-mini"
    codex.prompt("Go")
    codex.reply(20_000)
    standard = run_json("cost")["usd"]
    codex.event("thread_settings_applied", thread_settings={"service_tier": "flex"})
    codex.reply(21_000)
    cost = run_json("cost")
    assert (cost["usd"], cost["unpriced_models"]) == (standard, [codex.model])
    assert report_of(codex).cost.usd == pytest.approx(standard)


def test_the_long_rate_goes_by_each_request_and_not_by_their_sum(codex):
    for _ in range(3):
        codex.cached = 0
        codex.reply(200_000, 0)
    assert run_json("cost")["usd"] == pytest.approx(600_000 * 8 / 1e6)


def test_repeated_empty_and_estimated_counts_are_no_requests(tmp_path):
    session = started(tmp_path, OLD)
    session.write(session.reply(11_000))
    session.event("token_count", info=None)
    session.total = 258_400  # as after an overflow
    session.count({"input_tokens": 0, "output_tokens": 0, "total_tokens": 211_000})
    assert totals() == (2, 21_200) and status_of(session).context.tokens == 11_100


def test_equal_counts_in_two_sessions_are_two_requests(tmp_path):
    started(tmp_path, OLD), started(tmp_path, OLD)
    assert totals() == (2, 20_200)


def test_a_session_that_a_newer_client_resumed_counts_both_halves(tmp_path):
    session = started(tmp_path, OLD)
    session.is_current = True
    session.reply(11_000)
    assert totals() == (2, 21_200)


def test_rolled_back_requests_still_cost_but_leave_the_context(tmp_path):
    session = started(tmp_path)
    base = session.base()
    session.prompt("Read more")
    use(session, 11_000, "exec_command", "line\n" * 999, cmd="cat big.py")
    later = session.roll_back(base)
    later.prompt("Read less")
    later.reply(10_200)
    os.utime(later.path, (later.clock, later.clock))  # as if the root was copied, this file first
    report = report_of(later)
    assert (report.cost.requests, totals()[0], report.status.requests) == (3, 3, 2)
    assert [report.items[n].preview for n in report.prompts] == ["Fix the cart", "Read less"]
    assert run_json("status", session.session_id)["path"] == str(later.path)
    assert len(run_json("sessions")) == 1


def test_history_tells_the_clients_apart(tmp_path, session):
    started(tmp_path)
    session.reply(20_000)
    assert totals() == (2, 30_200)
    assert {each["client"] for each in run_json("sessions")} == {"claude", "codex"}
    assert run_json("cost", "--client", "claude")["requests"] == 1


def test_the_public_rollouts_total_what_ccusage_finds(codex_data):
    tokens = run_json("cost", "--root", codex_data / "codex-public")["tokens"]
    assert sum(n for name, n in tokens.items() if name != "total") == 357_495_173
