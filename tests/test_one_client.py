"""Someone who has only one of the clients never reads of the other."""

import asyncio
import re

import pytest
from mcp import Client
from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QAbstractItemView, QApplication, QComboBox

from brimful.cli.main import CALLED_BY_CLIENTS, COMMANDS, main
from brimful.cli.mcp.tools import Server
from brimful.demo import script
from brimful.demo.codex_writer import CodexWriter
from brimful.demo.writer import Writer
from brimful.desktop.app import App
from brimful.desktop.notifier import Notifier
from brimful.desktop.worker import Worker
from brimful.services.session.queries import Queries
from brimful.services.workspace import Workspace
from tests.helpers import run

OTHERS_WORDS = {
    "codex": r"(?i)claude|anthropic|\bopus\b|\bsonnet\b|/context\b|/autocompact|settings\.json",
    "claude": r"(?i)codex|openai|\bgpt|AGENTS\.md|config\.toml",
}
# These have tests of their own.
NOT_RUN = {"demo", "mcp"}
ARGUMENTS = {
    "pin": ["Keep prices in cents"],
    "search": ["cart"],
    "compare": ["latest", "latest"],
    "forget": ["--all", "--yes"],
    "install": ["--yes"],
    "uninstall": ["--yes"],
}
TEXTS = ("text", "title", "toolTip", "windowTitle", "placeholderText", "plainText")


def full_session(client, folder):
    """A session that has compacted once, and is nearly full again."""
    writer, tool = (CodexWriter, "exec_command") if client == "codex" else (Writer, "Bash")
    session = writer(folder)
    session.prompt("Make the cart total include the parcel tax. Never round a price.")
    for cycle in range(2):
        for context in range(30_000, 240_000 if client == "codex" else 360_000, 25_000):
            call = session.call(tool, cmd="cat cart.py", command="cat cart.py")
            session.reply(context, 50, [call])
            session.result(call, "total = 1\n" * 6_000)
        if not cycle:
            session.compact(context + 25_000)
    return session


@pytest.fixture(params=["codex", "claude", "codex empty", "claude empty"])
def check(request, tmp_path, monkeypatch):
    """Sets up one client, and gives a check for a text that its user sees."""
    client, _, empty = request.param.partition(" ")
    folder = tmp_path / "theirs"
    monkeypatch.setenv("CODEX_HOME" if client == "codex" else "CLAUDE_CONFIG_DIR", str(folder))
    folder.mkdir()
    session = None if empty else full_session(client, folder)

    def check(text):
        own = re.sub(rf"{re.escape(str(tmp_path))}|\S*python\S*", "", text)
        assert [line for line in own.splitlines() if re.search(OTHERS_WORDS[client], line)] == []

    check.session = session
    return check


def test_the_commands(check, capsys):
    calls = [[name, *ARGUMENTS.get(name, ())] for name in COMMANDS if name not in NOT_RUN]
    calls.sort(key=lambda call: call[0] == "forget")
    calls[:0] = [["--help"], ["sessions", "--live"], ["handoff", "--compact"], ["cost", "--json"]]
    for call in *calls, *([name, "--help"] for name in COMMANDS):
        try:
            main(call)
        except SystemExit as done:
            assert done.code == 0, call
        printed = "".join(capsys.readouterr())
        assert printed and "unexpected" not in printed.lower(), call
        check(printed)


def test_codex_users_are_not_told_to_give_compact_a_text(tmp_path):
    session = full_session("codex", tmp_path / "codex")
    said = run("report", str(session.path), "--json").stdout
    assert "restate what matters first" in said and "what to keep" not in said


def test_the_demo_plays_a_session_of_their_client(tmp_path):
    (tmp_path / "codex").mkdir()
    with script.stage() as root:
        said = "\n".join(script.told(root, 0))
    assert "of 245k" in said and not re.search(OTHERS_WORDS["codex"], said)
    assert 0 < said.index("% full: ") < said.index("uto-compacted")


@pytest.mark.parametrize("name", CALLED_BY_CLIENTS)
def test_the_help_of_what_a_client_runs(name):
    said = run(name, "--help").stdout
    assert "usage" in said and not any(re.search(each, said) for each in OTHERS_WORDS.values())


def test_with_both_clients_each_session_shows_its_own(tmp_path, root):
    Writer(root).reply(20_000)
    assert "Client" not in run("sessions").stdout
    CodexWriter(tmp_path / "codex").reply(30_000)
    for listing in run("sessions").stdout, run("sessions", "--live").stdout:
        assert "Claude Code" in listing and "Codex" in listing


def test_the_mcp_tools(check):
    async def talk(workspace):
        async with Client(Server(Queries(workspace))) as client:
            listed = await client.list_tools()
            answers = [await client.call_tool(t.name, {"session": "latest"}) for t in listed.tools]
            return [client.instructions, listed, *answers]

    with Workspace() as workspace:
        check("\n".join(map(str, asyncio.run(talk(workspace)))))


def texts_in(window):
    """What every widget, menu entry and table cell in a window says, shown or not."""
    for each in window, *window.findChildren(QObject):
        yield from (str(each.property(name) or "") for name in TEXTS)
        if isinstance(each, QAbstractItemView | QComboBox) and (model := each.model()):
            for row in range(min(model.rowCount(), 20)):
                for column in range(12):
                    if model.hasIndex(row, column):
                        cell = model.index(row, column)
                        yield f"{cell.data()} {cell.data(Qt.ItemDataRole.ToolTipRole)}"


def test_the_screens(check, qtbot, monkeypatch):
    seen = []

    def notify(self, notification, answer=lambda shown: None):
        seen.append(str(notification))
        answer(True)

    def look():
        """Once the worker has answered all that the screens have asked so far."""
        answered = []
        worker.ask(lambda _: True, answered.append)
        qtbot.waitUntil(lambda: bool(answered), timeout=20_000)
        qtbot.wait(30)
        for window in set(QApplication.topLevelWidgets()) - earlier:
            seen.extend(texts_in(window))

    def look_at_each(tabs):
        for number in range(tabs.count()):
            tabs.setCurrentIndex(number)
            look()

    monkeypatch.setattr(Notifier, "notify", notify)
    earlier, worker = set(QApplication.topLevelWidgets()), Worker()
    app = App(worker)
    worker.start()
    try:
        qtbot.waitUntil(lambda: worker.glance.indexed is None, timeout=20_000)
        app.greet()
        app.open_settings()
        app.open_panel()
        look()
        app.open()
        if check.session:
            qtbot.waitUntil(lambda: bool(app.window.session.report), timeout=20_000)
            look_at_each(app.window.session.tabs)
            app.copy_compact(check.session.session_id)
            look()
        app.window.show_history()
        look_at_each(app.window.history.tabs)
        app.open_savings()
        look()
    finally:
        app.close()
        worker.stop()
    assert any("Add Brimful's" in text for text in seen)
    assert any("parcel tax" in text for text in seen) == bool(check.session)
    check("\n".join(set(seen)))
