import json

import msgspec
import pytest
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QLabel, QPushButton

from brimful import autostart, settings
from brimful.demo.writer import Writer
from brimful.desktop.dialogs.controls import Binder
from brimful.desktop.dialogs.tables import Roots
from brimful.desktop.dialogs.wiring import Confirmation
from brimful.desktop.window.tabs import TABS
from brimful.desktop.window.tabs.cost import Costs
from tests.helpers import LONG_AGO, write_json, write_settings


@pytest.fixture
def dialog(app):
    app.open_settings()
    return app.settings


def number(dialog, key):
    return next(box for box in dialog.findChildren(QDoubleSpinBox) if box.toolTip() == key)


def box(dialog, text):
    return next(box for box in dialog.findChildren(QCheckBox) if box.text() == text)


def test_every_setting_has_a_control(app, monkeypatch):
    asked, value = set(), Binder.value
    monkeypatch.setattr(Binder, "value", lambda self, key: asked.add(key) or value(self, key))
    app.open_settings()
    keys = set()
    for name, default in msgspec.to_builtins(settings.Settings()).items():
        keys |= (
            {(name, key) for key in default} if isinstance(default, dict) and default else {(name,)}
        )
    assert asked == keys


def test_a_change_is_saved_beside_comments_and_applies_at_once(qtbot, app, dialog, root):
    write_settings("# mine\n")
    Writer(root).reply(250_000)
    number(dialog, "levels.notice").setValue(60)
    box(dialog, "Noisy bash").click()
    qtbot.waitUntil(lambda: [status.level for status in app.worker.glance.live] == ["notice"])
    qtbot.waitUntil(lambda: settings.load().notifications.muted_clues == ("noisy_bash",))
    assert "# mine" in settings.read_text()


def test_a_bad_value_is_named_and_put_back(qtbot, dialog):
    number(dialog, "levels.warning").setValue(99)
    qtbot.waitUntil(lambda: "levels" in dialog.problem.text())
    assert (number(dialog, "levels.warning").value(), settings.read_text()) == (85, "")


def test_an_edit_of_the_file_shows_in_the_dialog(qtbot, dialog):
    write_settings("[habits]\ngreen = 90")
    qtbot.waitUntil(lambda: number(dialog, "habits.green").value() == 90, timeout=20_000)
    assert settings.read_text() == "[habits]\ngreen = 90"


def test_an_unknown_limit_leads_to_its_setting(qtbot, app, root):
    Writer(root, model="glm-5").reply(50_000, 0)
    qtbot.waitUntil(lambda: bool(app.worker.glance.live))
    app.open()
    app.window.settings_asked.emit("limits")
    table = app.settings.models
    assert table.isVisible() and table.name.text() == "glm-5"
    table.fields[0].setText("1,5m")
    table.add()
    assert "limits.models" in app.settings.problem.text()
    table.fields[0].setText("200 K")
    table.add()
    qtbot.waitUntil(lambda: app.worker.glance.shown.fill == 0.25)


def test_the_links_lead_to_the_model_of_the_session_in_the_window(qtbot, app, root):
    (old := Writer(root, model="vendor/glm-5", clock=LONG_AGO)).reply(50_000)
    Writer(root).reply(20_000)
    qtbot.waitUntil(lambda: bool(app.worker.glance.live))
    app.open(old.session_id)
    qtbot.waitUntil(lambda: app.window.session.report is not None, timeout=20_000)
    app.window.session.header.limit.click()
    assert app.settings.models.name.text() == "vendor/glm-5"
    app.window.session.tabs.setCurrentIndex(TABS.index(Costs))
    app.window.session.tab.prices.click()
    assert app.settings.prices.isVisible() and app.settings.prices.name.text() == "vendor/glm-5"


def test_the_limits_and_prices_in_force_show_and_follow_a_change(qtbot, app, root):
    def shows(rows, *texts):
        def found():
            return {each.text() for each in rows.findChildren(QLabel) if each.isVisibleTo(rows)}

        qtbot.waitUntil(lambda: found() >= set(texts), timeout=20_000)

    write_json(root / "settings.json", {"autoCompactWindow": 200_000})
    Writer(root, model="claude-sonnet-4-5").reply(20_000)
    qtbot.waitUntil(lambda: bool(app.worker.glance.live))
    app.open_settings()
    dialog = app.settings
    shows(dialog.limits_in_force, "claude-sonnet-4-5", "167k")
    shows(dialog.prices_in_force, "$3.00", "$15.00", "$0.30", "$3.75", "$6.00")
    for rows, table, value in (
        (dialog.limits_in_force, dialog.models, "120k"),
        (dialog.prices_in_force, dialog.prices, "$2.50"),
    ):
        rows.findChildren(QPushButton)[-1].click()
        table.fields[0].setText(value)
        table.add()
        shows(rows, value)


def test_prices_and_roots(qtbot, app, dialog, tmp_path):
    dialog.prices.name.setText("glm-4.5")
    dialog.prices.fields[0].setText("$0,6")
    dialog.prices.add()
    (other := Writer(tmp_path / "other root")).reply(20_000)
    roots = dialog.findChild(Roots)
    roots.field.setText(f'"{other.root}"')
    roots.add()
    qtbot.waitUntil(lambda: bool(app.worker.glance.live))
    assert settings.load().prices == {"glm-4.5": settings.PriceOverride(input=0.6)}


def test_the_integration_is_shown_before_it_is_made(qtbot, dialog, root):
    write_json(root / "settings.json", {"model": "opus"})
    qtbot.waitUntil(lambda: bool(dialog.integration.boxes))
    switch = box(dialog, "Add Brimful's status line and hooks to Claude Code")
    for accept in False, True:
        qtbot.waitUntil(lambda: not (switch.isChecked() or dialog.findChild(Confirmation)))
        switch.click()
        qtbot.waitUntil(lambda: dialog.findChild(Confirmation) is not None)
        assert json.loads((root / "settings.json").read_text()) == {"model": "opus"}
        asking = dialog.findChild(Confirmation)
        assert "warns you before" in " ".join(each.text() for each in asking.findChildren(QLabel))
        assert not asking.diff.isVisible()
        asking.toggle.click()
        assert asking.diff.isVisible() and "statusLine" in asking.diff.toPlainText()
        asking.done(accept)
    qtbot.waitUntil(lambda: "statusLine" in (root / "settings.json").read_text())


def test_the_welcome_comes_once_and_offers_the_demo_and_the_login(qtbot, app, monkeypatch):
    calls = []
    monkeypatch.setattr(autostart, "set_enabled", calls.append)
    app.greet()
    welcome = app.welcome
    qtbot.waitUntil(welcome.demo.isVisible)
    for expected in [True], [True, False]:
        box(welcome, "Start Brimful at login").click()
        qtbot.waitUntil(lambda expected=expected: calls == expected)
    welcome.test_asked.emit()
    app.greet()
    assert app.welcome is welcome and len(app.notified) == 1


def test_the_welcome_says_what_was_found(qtbot, app, session):
    session.reply(20_000)
    app.greet()
    qtbot.waitUntil(lambda: "Found 1 transcript in" in app.welcome.found.text())
    assert not app.welcome.demo.isVisible()
