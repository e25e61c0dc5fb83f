"""The replay, and the levers that need nothing but the ledger."""

import pytest

from brimful.analysis.context.estimator import estimate
from brimful.demo.writer import Writer
from brimful.model.part import Kind, Part
from tests.helpers import run_json, use, write_json
from tests.savings.conftest import FIVE_MINUTES, apply, climb, found, named

READ, WRITE, HOUR_WRITE, OUTPUT = 0.2e-6, 5e-6, 8e-6, 20e-6  # of the default model


def cycles(session, limit, count, start=30_000, kept=10_000, step=2_000):
    for number in range(count):
        climb(session, start + (kept if number else 0), limit, step)
        session.compact(limit)
        session.cached = start
    climb(session, start + kept, start + kept + 12 * step, step)


def test_with_nothing_changed_the_replay_gives_the_recorded_cost(shop):
    session = shop.writer()
    cycles(session, 367_000, 1, step=8_000)
    session.clock += 4_000
    session.cached = 0
    session.reply(150_000, usage={"server_tool_use": {"web_search_requests": 2}})
    agent = Writer(shop.root, session.session_id, session.cwd, clock=session.clock, agent="a1")
    climb(agent, 9_000, 20_000)
    climb(shop.writer(model="unheard-of"), 9_000, 20_000)
    cost = run_json("cost")["usd"]
    assert found().recorded_usd == pytest.approx(cost, abs=1e-8)
    assert found().baseline_usd == pytest.approx(cost, abs=1e-8)


def test_an_earlier_compaction_is_priced_with_its_summary_its_cache_and_its_files(shop):
    session = shop.writer()
    session.reply(30_000, usage=FIVE_MINUTES)
    for _ in range(3):
        session.reply(160_000, usage=FIVE_MINUTES)
    session.reply(170_000, usage=FIVE_MINUTES)
    curve = found().curves[0]
    point = next(point for point in curve.points if point.limit == 167_000)
    after, warm = 30_000 + 11_500 + 8_000, 0.65 * 30_000
    summary = 160_000 * READ + 1_700 * WRITE + 7_000 * OUTPUT
    rereading = 1.5 * (after * READ + 150 * OUTPUT)
    fresh, recorded = warm * READ + (after - warm) * WRITE, 160_000 * READ + 10_000 * WRITE
    assert point.compactions == 1
    assert point.usd - curve.today.usd == pytest.approx(
        summary + rereading + fresh - recorded, abs=1e-4
    )


def test_a_thread_that_begins_above_the_limit_pays_to_summarize_all_of_it(shop):
    climb(shop.writer(), 300_000, 304_000)
    curve = found().curves[0]
    assert all(point.usd >= curve.today.usd for point in curve.points)


def test_the_predicted_saving_is_what_the_same_work_costs_at_the_new_limit(shop):
    cycles(shop.writer(), 367_000, 2, step=1_000)
    saving = named("compact_window")
    limit, requests = saving.curve.recommended.limit, 337 + 327 + 12
    assert limit in (167_000, 217_000)
    assert "loses detail" in saving.detail
    before = found().recorded_usd
    apply(saving)
    shop.later()
    session, context = shop.writer(), 30_000
    for _ in range(requests):
        if context > limit:
            session.compact(context)
            session.cached, context = 30_000, 40_000
        session.reply(context, usage=FIVE_MINUTES)
        context += 1_000
    after = found()
    extra = saving.curve.recommended.compactions - 2  # summary calls, which are not recorded here
    measured = before - (after.recorded_usd - before) - extra * (7_000 * OUTPUT + limit * READ)
    assert saving.usd == pytest.approx(measured, rel=0.1)
    assert [each.state for each in after.savings] == ["confirmed"]
    assert after.savings[0].effect.usd == pytest.approx(measured, rel=0.15)


def test_a_limit_that_did_not_take_effect_is_refuted(shop):
    climb(shop.writer(), 30_000, 360_000, 1_000)
    apply(named("compact_window"))
    assert named("compact_window").state == "applied"
    shop.later()
    climb(shop.writer(), 30_000, 300_000, 10_000)
    assert named("compact_window").state == "refuted"


def test_an_older_clients_default_is_no_part_of_the_saving(shop):
    climb(shop.writer(version="2.1.200"), 30_000, 900_000)
    savings = found()
    assert savings.curves[0].today.limit == 367_000
    assert savings.baseline_usd < 0.7 * savings.recorded_usd
    assert savings.usd < 0.4 * savings.baseline_usd


def test_a_window_that_is_set_already_is_not_proposed_again(shop):
    climb(shop.writer(), 30_000, 360_000, 1_000)
    write_json(shop.user, {"autoCompactWindow": 200_000})
    assert named("compact_window") is None


def test_short_sessions_get_no_other_window(shop):
    climb(shop.writer(), 30_000, 120_000)
    assert named("compact_window") is None


@pytest.mark.parametrize("where", ["settings", "shell"])
def test_a_limit_that_makes_sessions_thrash_is_raised(shop, where):
    if where == "settings":
        write_json(shop.folder / ".claude/settings.json", {"autoCompactWindow": 150_000})
    cycles(shop.writer(), 117_000, 4, start=50_000)
    saving = named("compact_window")
    assert saving.title.startswith("Raise")
    assert saving.curve.today.limit == pytest.approx(117_000, rel=0.02)
    assert saving.curve.recommended.compactions < saving.curve.today.compactions == 4
    (edit,) = saving.switch.edits
    assert edit.path == str(shop.local)
    assert edit.keys[0] == ("modelSettings" if where == "settings" else "env")


def read_files(session, limit, count):
    """The API counts four characters a token, and the client far fewer for text like this."""
    text = "x1 = f(2, [3]);\n" * 1_000
    session.shape("You are an agent. " * 2_000, {"Read": "Reads a file. " * 200})
    context = start = 9_700
    for number in range(count):
        call = session.call("Read", file_path=f"{number}.py")
        session.reply(context, 10, [call], usage=FIVE_MINUTES)
        session.result(call, text)
        context += 4_010
        if context + estimate(Part(Kind.TOOL_RESULT, text=text), None) - 4_000 > limit:
            session.compact(context)
            session.cached, context = start, start + 8_000


def test_a_raised_limit_carries_what_the_api_counts_and_not_the_clients_estimate(shop):
    write_json(shop.user, {"autoCompactWindow": 100_000})
    read_files(shop.writer(), 67_000, 120)
    before = found()
    point = next(point for point in before.curves[0].points if point.limit == 167_000)
    read_files(shop.writer(), 167_000, 120)
    later = run_json("sessions")[0]
    assert point.compactions == later["compactions"]
    fewer = before.curves[0].today.compactions - point.compactions
    # These transcripts do not record the summary calls, so the replay prices them itself.
    summary = 7_000 * OUTPUT + 1_700 * WRITE
    summaries = point.compactions * 160_000 * READ - (fewer + point.compactions) * 60_000 * READ
    assert point.usd == pytest.approx(later["usd"] + summaries - fewer * summary, rel=0.015)


def test_a_tiny_session_that_compacted_never_costs_less_than_nothing(shop):
    session = shop.writer()
    session.reply(500)
    session.compact(900)
    session.reply(1_500)
    savings = found()
    assert savings.baseline_usd >= 0
    assert all(point.usd >= 0 for curve in savings.curves for point in curve.points)


def test_no_files_are_taken_as_read_again_after_a_sessions_last_request(shop):
    write_json(shop.user, {"autoCompactWindow": 100_000})
    session = shop.writer()
    climb(session, 30_000, 67_000, 1_000)
    session.compact(67_000)
    session.reply(40_000, usage=FIVE_MINUTES)
    curve = found().curves[0]
    summary = 66_000 * READ + 1_700 * WRITE + 7_000 * OUTPUT
    assert curve.today.usd - curve.points[-1].usd == pytest.approx(
        summary + 40_000 * WRITE - 66_000 * READ, abs=0.002
    )


def test_sessions_whose_transcripts_have_gone_still_count(shop):
    climb(session := shop.writer(), 30_000, 360_000, 1_000)
    usd = named("compact_window").usd
    session.path.unlink()
    assert named("compact_window").usd == pytest.approx(usd)
    assert found().sessions_read == 0


def test_the_hour_cache_is_proposed_for_pauses_and_pays_for_its_dearer_writes(shop):
    session = shop.writer()
    for number in range(30):
        if number % 3 == 2:
            session.clock += 900
            session.cached = 0
        session.reply(50_000 + 1_000 * number, usage=FIVE_MINUTES)
    missed = sum(49_000 + 1_000 * number for number in range(2, 30, 3))
    saving = named("cache_lifetime")
    assert saving.name == "1h"
    assert saving.usd == pytest.approx(
        missed * (WRITE - READ) - 79_000 * (HOUR_WRITE - WRITE), rel=0.001
    )


def test_the_short_cache_is_proposed_only_to_someone_who_seldom_pauses(shop):
    climb(session := shop.writer(), 50_000, 80_000, 1_000, usage=None)
    assert named("cache_lifetime").usd == pytest.approx(79_000 * (HOUR_WRITE - WRITE), rel=0.001)
    session.clock += 900
    session.reply(80_000)
    assert named("cache_lifetime") is None


def test_a_cap_is_an_upper_bound_that_the_total_leaves_out(shop):
    session = shop.writer()
    use(session, 30_000, "Bash", "a line of output\n" * 1_500, command="make")
    climb(session, 40_000, 45_000, 500)
    saving = named("output_cap")
    assert saving.upper_bound
    assert 0 < saving.usd < 10_000 * (WRITE + 9 * READ)
    assert found().usd == 0


def test_savings_that_overlap_add_up_to_less_than_each_alone(shop):
    shop.install_plugin()
    for session in shop.plugin_sessions():
        climb(session, 35_000, 360_000, 2_000, usage=None)
    counted = found().counted
    assert {each.kind for each in counted} == {"plugin", "compact_window", "cache_lifetime"}
    assert sum(each.usd for each in counted) != pytest.approx(sum(s.usd_alone for s in counted))
    curve = named("compact_window").curve
    assert curve.today.usd == pytest.approx(found().baseline_usd - named("plugin").usd)
    assert [each.usd for each in counted] == sorted((each.usd for each in counted), reverse=True)
