"""Each kind has a session that raises it when `real`, and a look-alike that does not."""

import base64
import random

import pytest

from brimful.analysis.clues import RULES
from brimful.analysis.context.estimator import estimate
from brimful.analysis.meter import alerts
from brimful.model.part import Kind, Part
from brimful.settings import Notifications, Settings
from tests.helpers import report_of, status_of, use, write_json, write_settings


class Play:
    """Keeps a session's counts in step with its text."""

    def __init__(self, session):
        self.session, self.context = session, 20_000

    def use(self, tool, result, error=False, **arguments):
        use(self.session, self.context, tool, result, error, **arguments)
        self.context += 50 + round(estimate(Part(Kind.TOOL_RESULT, result), None))

    def talk(self, turns=1):
        for _ in range(turns):
            self.session.reply(self.context)
            self.context += 100


def code(tokens, seed=0):
    return f"{seed} " + "total = price\n" * round(tokens / 4.9)


def window_pressure(play, real):
    play.session.reply(260_000 if real else 250_000)


def oversized_result(play, real):
    play.use("Read", code(21_500 if real else 18_000), file_path="lock.json")


def repeated_read(play, real):
    for page in range(3):
        play.use(
            "Read", code(500, 0 if real else page), file_path="cart.py", offset=0 if real else page
        )


def duplicate_result(play, real):
    for _ in range(2):
        play.use("Bash", code(3000 if real else 100), command="git log")


def stale_evidence(play, real):
    play.use("Read", code(10_000), file_path="/work/old.py")
    play.talk(45)
    play.use("Edit", "ok", file_path="/work/new.py" if real else "/work/old.py")


def binary_in_context(play, real):
    noise = random.Random(1).randbytes(9000)
    play.use("Bash", base64.encodebytes(noise).decode() if real else code(9000), command="cat x")


def noisy_bash(play, real):
    for number in range(5):
        play.use("Bash" if real or number else "Read", code(5500, number), command=f"make {number}")


def thinking_heavy(play, real):
    blocks = [{"type": "thinking", "thinking": ""}, {"type": "text", "text": "Done."}]
    play.session.reply(
        20_000,
        9000 if real else 10_000,
        blocks,
        {"output_tokens_details": {"thinking_tokens": 8000}},
    )


def unused_tools(play, real):
    names = [f"mcp__crm__tool_{number}" for number in range(5)]
    play.session.shape(
        "Be helpful.", {"Bash": code(9000)} | (dict.fromkeys(names, code(900)) if real else {})
    )
    play.session.attach("deferred_tools_delta", addedNames=[] if real else names)
    play.talk(12)


def heavy_baseline(play, real):
    play.talk(0 if real else 1)  # the look-alike is loaded later, by work in a subfolder
    play.session.attach("nested_memory", path="/work/CLAUDE.md", content=code(12_000))
    play.context += 12_000
    play.talk()


def compaction(play, real):
    play.use("Read", code(3000), file_path="/work/cart.py")
    play.talk()
    play.session.compact(23_000) if real else play.session.prompt("/compact")
    play.context = 20_000
    play.use("Read", code(3000, 1), file_path="/work/cart.py")


def cache_miss(play, real):
    play.session.reply(150_000)
    play.session.clock += 2 * 3600
    play.session.cached = 0 if real else play.session.cached
    play.session.reply(190_000)


def context_cost(play, real):
    play.talk()
    play.session.reply(250_000 if real else 140_000)


def low_limit(play, real):
    window = 150_000 if real else 250_000
    write_json(play.session.root / "settings.json", {"autoCompactWindow": window})
    play.session.prompt("Go on")
    play.talk(2)


@pytest.mark.parametrize("real", [True, False], ids=["fires", "look-alike"])
@pytest.mark.parametrize("kind", RULES)
def test_a_clue(session, kind, real):
    globals()[kind](Play(session), real)
    report = report_of(session)
    found = [clue for clue in report.clues if clue.kind == kind]
    assert len(found) == real
    for clue in found:
        assert clue.title and clue.action and clue.tokens and clue.evidence
        assert all(report.items[index].index == index for index in clue.evidence)


def clue(session, kind):
    return next(clue for clue in report_of(session).clues if clue.kind == kind)


def test_a_cache_miss_has_its_cause_and_price(session):
    cache_miss(Play(session), True)
    found = clue(session, "cache_miss")
    assert found.usd == pytest.approx(149_997 * (8 - 0.2) / 1e6) and "2.0 h passed" in found.detail


def test_a_compaction_names_the_files_read_again(session):
    compaction(Play(session), True)
    assert "1 file had to be read again" in clue(session, "compaction").detail


def test_thresholds_are_settings_and_a_tenth_of_the_limit_counts(session):
    oversized_result(Play(session), False)
    for text in "[clues]\noversized_tokens = 9000", "[limits.models]\nopus = 150000":
        write_settings(text)
        assert clue(session, "oversized_result").tokens > 17_000


def test_a_dismissed_clue_stays_dismissed_as_the_session_grows(session, workspace):
    play = Play(session)
    oversized_result(play, True)
    workspace.ledger.dismiss(session.session_id, clue(session, "oversized_result").id, True)
    play.talk(3)
    assert clue(session, "oversized_result").dismissed


@pytest.mark.parametrize(
    ("muted", "age", "expected"), [((), 5, 1), (("oversized_result",), 5, 0), ((), 3600, 0)]
)
def test_only_new_high_clues_notify(session, muted, age, expected):
    Play(session).use("Read", code(60_000), file_path="lock.json")
    settings = Settings(notifications=Notifications(muted_clues=muted))
    assert (
        len(list(alerts.evidence_alerts(report_of(session), settings, session.clock + age)))
        == expected
    )


def habits(session):
    return status_of(session).habits


def test_reading_before_editing_scores_well_by_tool_or_by_shell(session):
    play = Play(session)
    for number in range(15):
        play.use("Grep", "x", pattern="total")
        play.use("Read", "x", file_path=f"/work/a{number}.py")
        play.use("Edit", "ok", file_path=f"/work/a{number}.py")
        play.use("Bash", "x", command=f"cd src && sed -n '1,9p' b{number}.py")
        play.use("Edit", "ok", file_path=f"/work/src/b{number}.py")
        play.use("Write", "File created successfully at: x", file_path=f"/work/new{number}.py")
    assert (habits(session).colour, habits(session).edits) == ("green", 45)
    assert habits(session).score > 95


@pytest.mark.parametrize(
    ("signal", "tool", "error", "arguments"),
    [
        ("Few reads per edit", "Edit", False, lambda n: {"file_path": f"{n}.py"}),
        ("Edits to files not read first", "Edit", False, lambda n: {"file_path": f"{n}.py"}),
        ("One file edited over and over", "Edit", False, lambda n: {"file_path": "a.py"}),
        ("Whole-file rewrites", "Write", False, lambda n: {"file_path": f"{n}.py"}),
        ("One command failing again and again", "Bash", True, lambda n: {"command": "make"}),
    ],
)
def test_each_signal_takes_points_off(session, signal, tool, error, arguments):
    play = Play(session)
    for number in range(20):
        play.use(tool, "The file has been updated.", error, **arguments(number))
    assert habits(session).signals[signal] >= 10


def test_different_failures_are_no_loop_and_pressure_is_a_curve(session):
    play, lost = Play(session), []
    for play.context in 100_000, 220_000, 280_000, 360_000:
        play.use("Bash", "no", True, command=f"make {play.context}")
        lost.append(100 - habits(session).score)
    assert lost == [0, 2, 11, 20]


def test_the_alert_needs_ten_edits_and_a_compaction_resets_it(session):
    play, seen = Play(session), []
    for number in range(30):
        play.use("Write", "The file has been updated.", file_path=f"{number}.py")
        seen.append(habits(session))
    assert not any(each.alert for each in seen[:9]) and seen[-1].alert
    report = report_of(session)
    assert report.habits_at(29, Settings().habits).score == seen[-1].score
    session.compact(30_000, trigger="manual")
    assert habits(session).score == 100
