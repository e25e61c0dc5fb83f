import base64

import pytest
from PySide6.QtCore import QBuffer, QPoint, Qt
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QApplication

from brimful.demo.codex_writer import CodexWriter
from brimful.demo.writer import Writer
from brimful.desktop.dialogs.pin import PinDialog
from brimful.desktop.window.links import Selection
from brimful.model.part import Kind
from tests.helpers import LONG_AGO, use, write_json

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton
CONTROL = Qt.KeyboardModifier.ControlModifier
SECRET = "sk-ant-api03-" + "a1B2" * 12


@pytest.fixture
def read(show):
    def read(session):
        window = show(session)
        window.session.show_conversation(Selection())
        QApplication.processEvents()
        return window, window.session.tab.view

    return read


@pytest.fixture
def bodies(wait):
    """The texts and images that the current row shows, once they have been read."""

    def bodies(view):
        wait(lambda: view.sheet(view.current).loaded is not None)
        contents = [body.content for body in view.sheet(view.current).bodies]
        return [each if isinstance(each, QImage) else each.toPlainText() for each in contents]

    return bodies


@pytest.fixture
def grow(wait):
    def grow(window, session):
        count = len(window.session.report.steps)
        session.prompt("And now this")
        use(session, 90_000 + count, "Bash", "new", command="ls")
        window.worker.ask(lambda monitor: monitor.changed([str(session.path)]))
        wait(lambda: window.session.report.items[-1].first > count)

    return grow


def names(view):
    """What a screen reader says of each row."""
    rows = (view.model().index(row, 0) for row in range(view.model().rowCount()))
    return [row.data(Qt.ItemDataRole.AccessibleTextRole) for row in rows]


def land(window, wanted):
    index = next(item.index for item in window.session.report.items if wanted(item))
    window.links.reading_asked.emit(Selection(select=index))


def image(data):
    return {"type": "image", "source": {"data": base64.b64encode(data).decode()}}


def test_it_reads_oldest_first_without_tags_or_empty_thinking(read, session, qtbot):
    session.prompt("<command-name>/review</command-name>\n<command-args>12</command-args>")
    session.prompt("<local-command-stdout>Loaded</local-command-stdout>")
    thoughts = [{"type": "thinking", "thinking": text} for text in ("", "Hmm")]
    session.reply(20_000, content=thoughts)
    session.compact(20_100, "We reviewed.")
    session.prompt("Run the tests")
    use(session, 9_000, "Bash", "1 failed", error=True, command="pytest")
    window, view = read(session)
    first, mark, second, call = names(view)
    assert "/review 12 · 1 request" in first and first.endswith("compacted · folded")
    assert mark.startswith("Automatic compaction 1")
    assert "Run the tests" in second and "$" in second and "compacted" not in second
    assert call.startswith("Bash · pytest · failed")
    qtbot.mouseClick(view.viewport(), LEFT, pos=QPoint(200, 22))
    assert [name.split(" · ")[:2] for name in names(view)[1:3]] == [
        ["Notice", "Loaded"],
        ["Thinking", "Hmm"],
    ]
    assert len(names(view)) == 6
    window.links.moment_asked.emit(0)
    assert "compacted" not in names(view)[0] and "later" in names(view)[-1]


def test_it_works_by_keyboard(read, busy, qtbot, bodies, wait):
    busy.prompt("Now edit")
    change = {"old_string": "a\nb", "new_string": "a\nc"}
    use(busy, 80_000, "Edit", "Updated.", file_path="/work/shop/cart.py", **change)
    window, view = read(busy)
    tab = window.session.tab
    for key in Key.Key_End, Key.Key_Right:
        qtbot.keyClick(view, key)
    assert bodies(view) == ["  a\n- b\n+ c"]
    for _ in range(2):
        qtbot.keyClick(view, Key.Key_Up, CONTROL)
    for key in Key.Key_Return, Key.Key_Down, Key.Key_Down, Key.Key_Space:
        qtbot.keyClick(view, key)
    command, output = bodies(view)
    assert (command, output.count("ok")) == ("$ pytest", 14)
    qtbot.keyClick(view, Key.Key_Right)
    assert bodies(view)[1].count("ok") > 200
    qtbot.keyClick(view, Key.Key_C, CONTROL)
    wait(lambda: QApplication.clipboard().text().endswith("needle at the end"))
    assert not tab.pin.isVisible()
    for _ in range(2):
        qtbot.keyClick(view, Key.Key_Left)
    tab.pin.click()
    wait(lambda: tab.findChild(PinDialog))
    assert tab.findChild(PinDialog).text.toPlainText().startswith("Fix the rounding")


def test_it_follows_the_end_unless_the_user_has_scrolled_away(read, busy, grow, bodies):
    busy.register()
    window, view = read(busy)
    grow(window, busy)
    assert view.in_sight()[-1] == view.keys[-1]
    assert names(view)[-1].startswith("Bash · ls")
    land(window, lambda item: item.name == "p3")
    bodies(view)
    bar = view.verticalScrollBar()
    bar.setValue(bar.value() + 31)
    before = view.current, view.top_of(view.current)
    grow(window, busy)
    assert (view.current, view.top_of(view.current)) == before
    window.session.tab.latest.click()
    grow(window, busy)
    assert view.in_sight()[-1] == view.keys[-1] and view.current == before[0]


def test_a_link_lands_on_any_item_and_steps_through_several(read, busy):
    busy.shape("Be helpful.", {"Monitor": "Watches."})
    busy.prompt("Again")
    busy.reply(80_000)
    window, view = read(busy)
    tab, items = window.session.tab, window.session.report.items
    for item in items:
        tab.fold.click()
        window.show_session(busy.session_id, "", item.offset)
        assert item.offset in [each.offset for each in tab.current.items]
        assert view.current in view.in_sight()
    reads = tuple(item.index for item in items if item.tool == "Read")
    window.links.reading_asked.emit(Selection("Reads", reads))
    tab.next.click()
    assert (tab.place.text().strip(), tab.current.subject) == ("Reads: 2 of 2", "big.lock")
    tab.evidence.click()
    assert window.session.tab.table.current.label == "Read big.lock"


def test_a_search_hit_deep_in_a_result_is_in_sight(read, busy, bodies):
    window, view = read(busy)
    results = (item for item in window.session.report.items if item.kind is Kind.TOOL_RESULT)
    offset = next(item.offset for item in results if item.tool == "Bash")
    window.links.text_sought.emit("NEEDLE at")
    window.links.session_asked.emit(busy.session_id, "", offset)
    assert bodies(view)[1] == "…\nok\nok\nneedle at the end"


def test_text_loads_nothing_and_is_redacted(read, session, bodies, tmp_path, qtbot):
    picture, buffer = QImage(40, 30, QImage.Format.Format_RGB32), QBuffer()
    picture.fill(0)
    picture.save(buffer, "PNG")
    picture.save(str(file := tmp_path / "a.png"))
    svg = f'<svg viewBox="0 0 9 9"><image width="9" height="9" href="{file}"/></svg>'
    session.prompt([image(buffer.data().data()), image(svg.encode())])
    markup = f'<img src="{file}"> ![x]({file}) [y](file:///) <b>z</b>'
    session.reply(20_000, content=f"**Look** {markup} {SECRET}")
    window, view = read(session)
    land(window, lambda item: item.kind is Kind.IMAGE)
    shown, refused = bodies(view)
    assert shown.width() == 40 and "cannot be shown" in refused
    land(window, lambda item: item.kind is Kind.REPLY)
    assert bodies(view) == [f"Look {markup} [redacted]"]
    (body,) = view.sheet(view.current).bodies
    assert isinstance(body.content, QTextDocument)
    assert not any(
        f.isImageFormat() or f.toCharFormat().isAnchor() for f in body.content.allFormats()
    )
    assert SECRET not in "".join(names(view))


def test_dragging_over_words_copies_only_those(read, session, bodies, qtbot):
    session.prompt("Keep this\nbut not that")
    session.reply(20_000)
    window, view = read(session)
    land(window, lambda item: item.kind is Kind.PROMPT)
    bodies(view)
    sheet = view.sheet(view.current)
    corner = QPoint((view.viewport().width() - sheet.width) // 2, view.top_of(view.current))
    start = corner + sheet.bodies[0].box.topLeft().toPoint() + QPoint(1, 6)
    qtbot.mousePress(view.viewport(), LEFT, pos=start)
    qtbot.mouseMove(view.viewport(), start + QPoint(300, 0))
    qtbot.mouseRelease(view.viewport(), LEFT, pos=start + QPoint(300, 0))
    window.session.tab.copy.click()
    assert QApplication.clipboard().text() == "Keep this"


def test_a_subagent_opens_from_its_call(read, session, root, wait):
    session.prompt("Delegate")
    call = use(session, 20_000, "Agent", "Found it.", description="Look")
    agent = Writer(root, session.session_id, agent="scout", clock=session.clock)
    agent.prompt("Look")
    agent.reply(9_000)
    write_json(agent.path.with_suffix(".meta.json"), {"toolUseId": call["id"]})
    window, view = read(session)
    land(window, lambda item: item.tool == "Agent")
    assert "1 request · $" in names(view)[-1]
    window.session.tab.agent.click()
    wait(lambda: window.session.report and window.session.report.status.agent == "scout")
    assert window.session.tab.title == "Conversation"


def test_codex_patches_are_diffs_and_each_compaction_has_its_mark(read, tmp_path, bodies):
    session = CodexWriter(tmp_path / "codex", clock=LONG_AGO)
    patch = "*** Begin Patch\n*** Update File: cart.py\n@@\n a\n-b\n+c\n*** End Patch"
    for _ in range(2):
        session.prompt("Fix it")
        session.reply(20_000, content=[call := session.call("apply_patch", patch)])
        session.result(call, "Success.")
        session.compact(20_200)
    window, view = read(session)
    assert sum("compaction" in name for name in names(view)) == 2
    land(window, lambda item: item.kind is Kind.TOOL_CALL)
    assert bodies(view) == ["  a\n- b\n+ c"]
