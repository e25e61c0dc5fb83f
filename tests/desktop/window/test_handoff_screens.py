from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from brimful.desktop.dialogs.compact import CompactDialog
from brimful.desktop.dialogs.pin import PinDialog
from brimful.services.session import handoff, pins
from tests.desktop.window.test_session import tab as open_tab
from tests.helpers import report_of

RULE = "Never use <b>bold</b> in headings."


def begin(session):
    session.prompt(f"{RULE} Always write British spelling.")
    session.reply(20_000)
    session.prompt("Add the parcel tax to the cart.")
    session.compact(21_000)
    return session


def test_the_command_is_shown_first_and_keeps_edits_through_an_untick(show, session, wait):
    window = show(begin(session))
    QApplication.clipboard().setText("before")
    dialog = CompactDialog(window.worker, session.session_id, window)
    wait(dialog.copy.isEnabled)
    assert dialog.text.toPlainText() == handoff.compact_command(report_of(session))
    assert QApplication.clipboard().text() == "before"
    dialog.text.appendPlainText("Keep my own note.")
    (item,) = dialog.list.findItems("British", Qt.MatchFlag.MatchContains)
    item.setCheckState(Qt.CheckState.Unchecked)
    dialog.copy.click()
    copied = QApplication.clipboard().text()
    assert RULE in copied and "British" not in copied and copied.endswith(". Keep my own note.")


def test_a_command_too_long_to_paste_is_copied_without_its_name(show, session):
    window = show(begin(session))
    dialog = CompactDialog(window.worker, session.session_id, window, window.session.report)
    dialog.text.appendPlainText("Keep more. " * 80)
    assert "Type /compact and a space" in dialog.warning.text.text()
    dialog.copy.click()
    assert QApplication.clipboard().text().startswith("Keep my words")


def test_a_pin_is_added_reaches_the_open_report_and_is_removed(show, session, wait):
    window = show(begin(session))
    dialog = PinDialog(window.worker, session.session_id, "x" * 501, window)
    assert not dialog.add.isEnabled() and dialog.problem.text() == "Shorten it by 1 character."
    dialog.text.setPlainText("Prices are in cents.")
    dialog.whose.choose("project")
    dialog.add.click()
    wait(lambda: dialog.list.count() and "in cents" in handoff.note(window.session.report))
    assert [pin.text for pin in pins.listed(pins.PinOwner("/work/shop"))] == [
        "Prices are in cents."
    ]
    dialog.list.setCurrentRow(0)
    dialog.remove.click()
    wait(lambda: not dialog.list.count())
    assert pins.listed(pins.PinOwner("/work/shop")) == []


def test_the_tab_opens_on_what_was_lost_and_copies_a_reminder(show, session):
    window = show(begin(session))
    tab = open_tab(window, "Compactions")
    assert tab.missing.verdict.text() == "2 of your instructions are not in the summary."
    assert tab.missing.list.item(0).text() == f"You said: {RULE}"
    tab.missing.remind.click()
    assert RULE in QApplication.clipboard().text()
