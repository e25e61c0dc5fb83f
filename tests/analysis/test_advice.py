"""A clue names its real cause, and its advice fits the case."""

import pytest

import brimful
from brimful.demo.writer import Writer
from tests.analysis.test_clues import Play, code
from tests.helpers import LONG_AGO, report_of, run, run_json, status_of, use, write_json


def clues(session, kind):
    return [clue for clue in report_of(session).clues if clue.kind == kind]


def miss(session, pause=0, reason=None, prompted=True):
    """A request of 200,000 tokens that finds nothing in the cache."""
    session.prompt("Go on")
    use(session, 200_000, "Bash", "ok", command="make")
    session.clock += pause
    session.cached = 0
    if prompted:
        session.prompt("And now?")
    diagnosis = {"type": reason, "cache_missed_input_tokens": 9}
    session.reply(200_100, message={"diagnostics": reason and {"cache_miss_reason": diagnosis}})


@pytest.mark.parametrize(
    ("reason", "cause", "advice"),
    [
        ("tools_changed", "tools changed", "MCP servers"),
        ("system_changed", "system prompt changed", "set-up"),
        ("messages_changed", "earlier messages", "resume"),
        ("model_changed", "model changed", "Switch models"),
        ("previous_message_not_found", "no earlier request", "Nothing shows"),
        ("unavailable", "could not tell", "Nothing shows"),
        (None, "not recorded", "Nothing shows"),
    ],
)
def test_a_miss_takes_the_reason_that_the_api_gave(session, reason, cause, advice):
    miss(session, reason=reason)
    (found,) = clues(session, "cache_miss")
    assert cause in found.detail and advice in found.action
    assert found.tokens == 199_997


def test_an_expiry_in_mid_turn_is_not_blamed_on_a_break(session):
    miss(session, pause=7200, reason="system_changed")
    miss(session, pause=7200, prompted=False)
    found = {clue.id: clue for clue in clues(session, "cache_miss")}
    assert "before a break" in found["cache_miss:idle"].action
    assert "system prompt changed" in found["cache_miss:idle"].detail
    assert "long call" in found["cache_miss:waiting"].action


def test_tools_that_the_model_loaded_are_not_blamed_on_the_user(session):
    use(session, 200_000, "ToolSearch", "Loaded", query="select:WebFetch")
    session.cached = 0
    session.reply(
        201_000, message={"diagnostics": {"cache_miss_reason": {"type": "tools_changed"}}}
    )
    assert "deferred tool" in clues(session, "cache_miss")[0].title


def test_short_pauses_on_a_short_cache_point_to_the_longer_one(session):
    for context in 200_000, 201_000:
        session.prompt("Go on")
        session.reply(context, usage={"cache_creation": {"ephemeral_1h_input_tokens": 0}})
        session.clock, session.cached = session.clock + 600, 0
    assert "promptCacheTtl" in clues(session, "cache_miss")[0].action


def test_recurring_clues_are_counted_by_their_cause(root):
    for day in range(3):
        miss(Writer(root, clock=LONG_AGO + day * 86_400), pause=7200)
    miss(Writer(root, clock=LONG_AGO + 4 * 86_400), reason="model_changed")
    (found,) = (clue for clue in run_json("stats")["clues"] if clue["kind"] == "cache_miss")
    assert found["sessions"] == 3 and "before a break" in found["action"]


def test_the_cost_of_a_request_and_when_a_compaction_pays(session):
    for context in range(20_000, 300_000, 2_000):
        session.reply(context, 500)
    # At Opus 5.6's rates for a million tokens: $0.20 to read, $8 to write and $20 for output.
    usd = (296_500 * 0.2 + 2_000 * 8 + 500 * 20) / 1e6
    assert status_of(session).request_usd == pytest.approx(usd)
    assert "$0.09 a request" in run("status", session.path).stdout
    (found,) = clues(session, "context_cost")
    once = 298_500 * 0.2 + 5_000 * 20 + 25_000 * 7.8 + 10_000 * 8
    assert 7 < once / (273_500 * 0.2) < 8 and "after 8 requests" in found.detail


def test_a_request_has_no_price_on_an_unknown_model(root):
    session = Writer(root, model="house-model", clock=LONG_AGO)
    session.reply(200_000)
    assert status_of(session).request_usd is None and not clues(session, "context_cost")


@pytest.mark.parametrize("configured", [True, False])
def test_a_low_limit_names_where_it_comes_from(session, configured):
    if configured:
        write_json(session.root / "settings.json", {"autoCompactWindow": 150_000})
    for _ in range(4):
        for context in 47_000, 115_000, 117_500:
            use(session, context, "Bash", "ok", command="make")
        session.compact(117_600)
    session.reply(47_000)
    (found,) = clues(session, "low_limit")
    assert "1.0m" in found.title and "4 times" in found.detail and found.severity == "high"
    if configured:
        assert "user settings" in found.detail and "leaves 70.0k" in found.detail
    assert ("that setting" if configured else "/autocompact") in found.action


def test_only_a_live_session_is_told_what_to_do_now(session):
    play = Play(session)
    for _ in range(3):
        play.use("Read", code(9_000), file_path="/work/old.py")
    play.talk(45)
    miss(session, pause=7200)
    kinds = {"repeated_read", "stale_evidence", "cache_miss", "context_cost"}
    ended = [clue for clue in report_of(session).clues if clue.kind in kinds]
    assert {clue.kind for clue in ended} == kinds and not any(clue.paste for clue in ended)
    session.register()
    assert {clue.kind for clue in report_of(session).clues if clue.paste} >= kinds


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("Read", {"file_path": "a.py"}, "in ranges"),
        ("Read", {"file_path": "a.py", "offset": 1, "limit": 2000}, "a wide one"),
        ("Bash", {"command": "make"}, "filter the output"),
        ("Bash", {"command": "make | tail -900"}, "cut it further"),
        ("Bash", {"command": "git diff main"}, "a part at a time"),
        ("Grep", {"pattern": "e"}, "narrow the search"),
    ],
)
def test_an_oversized_result_is_not_told_what_it_already_did(session, tool, arguments, advice):
    Play(session).use(tool, code(25_000), **arguments)
    assert advice in clues(session, "oversized_result")[0].action


def test_spilled_output_is_named_by_its_command(session):
    play, path = Play(session), "/home/me/.claude/projects/p/s/tool-results/b7x2.txt"
    play.use("Bash", f"Output too large. Full output saved to: {path}\n", command="npm test")
    play.use("Read", code(25_000), file_path=path)
    (found,) = clues(session, "oversized_result")
    assert "npm test" in found.title and "b7x2" not in f"{found.title}{found.paste}"
    assert not report_of(session).largest("file")


def test_a_test_run_again_after_an_edit_is_not_told_to_reuse_its_result(session):
    play = Play(session)
    play.use("Bash", code(3000), command="pytest")
    play.use("Edit", "ok", file_path="a.py")
    play.use("Bash", code(3000), command="pytest")
    assert "filter" in clues(session, "duplicate_result")[0].action


@pytest.mark.parametrize(("used", "advice"), [(0, "Turn off the plugin kit"), (1, "hide only")])
def test_a_plugin_with_unused_agents_is_named(session, used, advice):
    names, play = [f"kit:agent-{number}" for number in range(27)], Play(session)
    lines = [f"- {name}: {code(500)}" for name in names]
    session.attach("agent_listing_delta", addedTypes=names, addedLines=lines)
    play.talk(12)
    for name in names[:used]:
        play.use("Agent", "Done", subagent_type=name, description="Review")
    (found,) = clues(session, "unused_tools")
    assert f"{27 - used} unused agents" in found.detail and advice in found.action


def test_a_tool_is_filed_under_what_holds_most_of_its_tokens(session):
    play = Play(session)
    use(session, 20_000, "Bash", "ok", output=2_000, command=code(2_000))
    play.context = 22_010
    for number in range(5):
        play.use("Bash", code(1_000, number), command="ls")
    assert brimful.report(session.path).largest("tool")[0].category == "tool_results"
