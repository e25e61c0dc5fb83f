import pytest

from brimful.analysis.context.estimator import WEIGHTS, estimate, features, pixel_tokens
from brimful.model.part import Call, Kind, Part
from tests.helpers import report_of, status_of, use

ADVISED = {
    "input_tokens": 4,
    "cache_creation_input_tokens": 5763,
    "cache_read_input_tokens": 302_912,
    "cache_creation": None,
    "iterations": [
        {
            "type": "message",
            "input_tokens": 2,
            "cache_creation_input_tokens": 4676,
            "cache_read_input_tokens": 149_118,
        },
        {"type": "advisor_message", "model": "claude-opus-5", "input_tokens": 155_547},
        {
            "type": "message",
            "input_tokens": 2,
            "cache_creation_input_tokens": 1087,
            "cache_read_input_tokens": 153_794,
        },
    ],
}


def test_an_advisor_turn_does_not_double_the_context(session):
    session.reply(0, 0, usage=ADVISED)
    status = status_of(session)
    assert (status.last_request_tokens, status.context.tokens, status.level) == (
        154_883,
        154_883,
        "ok",
    )


def test_an_advisor_is_billed_once_at_its_own_rate(session):
    session.reply(0, 0, usage=ADVISED)
    cost = report_of(session).cost
    own = (4 * 4 + 5763 * 5 + 302_912 * 0.2) / 1e6
    assert (cost.usd, cost.requests) == (pytest.approx(own + 0.777735), 1)


def test_an_api_error_keeps_the_count_and_the_model(session):
    session.reply(60_000)
    session.reply(0, 0, "API Error", message={"model": "<synthetic>"}, isApiErrorMessage=True)
    report = report_of(session)
    assert (report.status.context.tokens, report.status.model) == (60_100, "claude-opus-5-6")
    assert (report.cost.requests, report.cost.unpriced_models) == (1, ())


def test_a_model_that_reports_zeros_has_no_count(session):
    session.reply(0, 0, message={"model": "glm-5"})
    status = status_of(session)
    assert (status.context.tokens, status.fill, status.level) == (None, None, "unknown")


def test_a_compaction_drops_the_context_at_once(session):
    session.reply(15_000)
    session.reply(61_895)
    session.compact(61_895, trigger="manual", postTokens=5706)
    context = status_of(session).context
    assert (context.tokens, context.basis) == (15_000 + 5706, "estimated")
    session.reply(21_000)
    assert status_of(session).context.tokens == 21_100


@pytest.mark.parametrize("metadata", [{"postTokens": 5706}, {}])
def test_it_drops_where_the_file_begins_mid_conversation(session, metadata):
    session.reply(61_895)
    session.compact(61_895, trigger="manual", **metadata)
    assert metadata.get("postTokens", 0) < status_of(session).context.tokens < 35_000


@pytest.mark.parametrize("between", [1, 200], ids=["short", "past what a checkpoint remembers"])
def test_replayed_rows_change_nothing(session, between):
    old = [session.prompt("u1"), session.reply(360_000)]
    session.compact(360_000)
    for number in range(between):
        session.prompt("u2")
        session.reply(30_000 + number)
    before = status_of(session)
    for record in old:
        session.write(record)
    assert status_of(session) == before
    assert report_of(session).cost.requests == 1 + between


def test_what_was_added_since_is_estimated(session):
    text = "def total(cart):\n    return sum(item.price for item in cart)\n" * 200
    use(session, 20_000, "Read", text, file_path="cart.py")
    context = status_of(session).context
    assert context.basis == "estimated"
    assert context.tokens == 20_050 + round(estimate(Part(Kind.TOOL_RESULT, text), None))
    assert context.tokens - 20_050 > 1.3 * len(text) / 4


def counted(part):
    return {name: count for name, count in zip(WEIGHTS, features(part), strict=True) if count}


def test_the_estimator_counts_classes_and_runs():
    assert counted(Part(Kind.TOOL_RESULT, "fooBar   := 12345\nab strengths,7字")) == {
        "lower-case letter": 16,
        "upper-case letter": 1,
        "line break or tab": 1,
        "punctuation mark": 3,
        "word": 3,
        "word with no space before it": 2,
        "camel hump": 1,
        "third consonant in a row": 4,
        "lower-case letter after six others": 3,
        "number": 2,
        "number with a space before it": 1,
        "digit after three others": 2,
        "run of punctuation": 2,
        "run of spaces": 1,
        "CJK character or emoji": 1,
        "text": 1,
    }


def test_the_estimator_counts_all_of_a_long_text_and_a_call_s_wrapping():
    assert counted(Part(Kind.REPLY, "a " * 50_000))["word"] == 50_000
    assert counted(Part(Kind.TOOL_CALL, call=Call(arguments={"a": 1, "b": 2}))) == {
        "tool call": 1,
        "argument": 2,
    }


@pytest.mark.parametrize(
    ("size", "new", "old"),
    [((1000, 1000), 1296, 1296), ((1920, 1080), 2691, 1560), ((3840, 2160), 4784, 1560)],
)
def test_images_cost_what_anthropic_lists(size, new, old):
    assert (pixel_tokens(*size, False), pixel_tokens(*size, True)) == (new, old)


@pytest.mark.parametrize("later", [1, 200], ids=["short", "past what a checkpoint remembers"])
def test_a_rewind_takes_the_context_back(session, later):
    session.prompt("one")
    kept = session.reply(20_000)
    for number in range(later):
        session.prompt("two")
        session.reply(90_000 + number)
    status_of(session)
    session.prompt("three", parentUuid=kept["uuid"])
    assert 20_100 < status_of(session).context.tokens < 20_120


def test_burn_leaves_out_drops_and_knows_a_variable_session(session):
    context = 100_000
    for number in range(20):
        session.reply(context := context + (20_000 if number == 10 else 500))
    session.compact(context, trigger="manual")
    session.reply(30_000)
    burn = status_of(session).burn
    assert (burn.mean, burn.typical, burn.variable) == (round(29_000 / 19), 500, True)


def test_runway_in_requests_and_minutes(session):
    for number in range(31):
        session.clock += 29
        session.reply(237_000 + 1000 * number, 0)
    status = status_of(session)
    runway = status.runway
    assert (runway.requests, runway.low, runway.high, runway.minutes) == (100, 50, 250, 50)
    assert not status.burn.variable


@pytest.mark.parametrize(
    ("context", "level"),
    [
        (256_899, "ok"),
        (256_900, "notice"),
        (311_949, "notice"),
        (311_950, "warning"),
        (348_650, "critical"),
    ],
)
def test_levels(session, context, level):
    session.reply(context, 0)
    assert status_of(session).level == level


def test_a_short_runway_warns_early(session):
    for context in range(100_000, 280_000, 25_000):
        session.reply(context)
    status = status_of(session)
    assert status.fill < 0.8 and status.runway.low <= 5 and status.level == "warning"


def test_typing_the_first_prompt_anew_goes_back_to_the_start(session):
    session.prompt("one")
    use(session, 20_000, "Read", "total = price\n" * 999, file_path="a")
    session.reply(320_000)
    session.prompt("again", parentUuid=None)
    report = report_of(session)
    assert report.status.context.tokens == pytest.approx(20_000, abs=20)
    assert [item.state for item in report.items] == ["rewound"] * 4 + ["in_context"]


def test_the_cache_counts_from_the_start_of_the_request(session):
    session.prompt("one")
    asked = session.clock
    session.clock += 120
    session.reply(20_000)
    assert status_of(session).cache_expires == asked + 3600
