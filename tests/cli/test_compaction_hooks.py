import json

from brimful.demo.writer import Writer
from brimful.services.embedded import hooks
from brimful.services.session import pins
from tests.helpers import payload, report_of, wait_until
from tests.monitoring import running

RULE, PIN = "Never touch the migrations folder.", "Prices are in cents."


def before(session):
    return hooks.handle(json.dumps(payload(session)).encode())


def after(session):
    answer = hooks.handle(
        json.dumps(payload(session, "SessionStart") | {"source": "compact"}).encode()
    )
    return answer["hookSpecificOutput"]["additionalContext"]


def test_nothing_piles_up_over_ten_compactions(session):
    session.prompt(f"Add the parcel tax to the cart. {RULE}")
    session.reply(20_000)
    pins.add(pins.PinOwner("/work/shop"), PIN)
    pins.add(pins.PinOwner("/work/blog"), "The blog is in Portuguese.")
    given = set()
    for _ in range(10):
        told, back = before(session), after(session)  # the client writes the summary after both
        given.add((told, back))
        session.compact(367_000)
        session.prompt(f"<local-command-stdout>{told}</local-command-stdout>")
        session.attach("hook_additional_context", back, hookName="SessionStart")
        session.reply(20_000)
    (texts,) = given
    for text in texts:
        assert text.count(RULE) == text.count(PIN) == 1 and "Portuguese" not in text
    assert not any(each.lost for each in report_of(session).compactions)


def test_a_summary_that_can_be_read_spares_what_it_quotes_but_no_pin_or_correction(session):
    correction = "Actually, use spaces instead of tabs."
    for words in RULE, "Always use tabs.", correction:
        session.prompt(words)
        session.reply(20_000)
    pins.add(pins.PinOwner(None, session.session_id), PIN)
    session.compact(367_000, f"The user said: {RULE} {correction} {PIN}")
    back = after(session)
    assert RULE not in back and PIN in back
    assert back.index("Always use tabs.") < back.index(correction)


def test_the_notification_counts_instructions_of_every_cycle_as_the_report_does(root):
    session = Writer(root)
    for words in RULE, "Always write British spelling.", "Carry on with the cart":
        session.prompt(words)
        session.reply(20_000)
        session.compact(21_000, trigger="manual")
    session.reply(20_000)
    session.compact(367_000)
    session.reply(20_000)
    session.register()
    with running() as tray:
        wait_until(lambda: "compaction" in tray.keys)
    (alert,) = [each for each in tray.alerts if each.key.startswith("compaction")]
    assert alert.body.startswith("2 of your instructions are not in the summary.")
    assert len(report_of(session).compactions[-1].lost) == 2
