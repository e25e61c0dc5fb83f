"""The conversation on screen: it paints the rows, and folds them by mouse and by keyboard."""

from PySide6.QtCore import QEvent, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTextCursor,
    QTextDocument,
)

from brimful.desktop import theme
from brimful.desktop.window import words
from brimful.desktop.window.links import Links
from brimful.desktop.window.reader import entries
from brimful.desktop.window.reader.entries import Block
from brimful.desktop.window.reader.rows import Role, Rows, key_of
from brimful.desktop.window.reader.scroller import Scroller
from brimful.desktop.window.reader.sheet import AGENT, MORE, Body, Sheet
from brimful.desktop.window.reader.texts import Texts
from brimful.desktop.window.widgets import as_tip
from brimful.model.report import Report
from brimful.services.session import conversation

_WIDEST, _MARGIN = 900, 10  # longer lines are hard to read
_LANDING = 70  # pixels of what came before, above a row that a link leads to
_SPOKEN = 4_000  # characters of a row that a screen reader is given
Key = Qt.Key


class View(Scroller):
    changed = Signal()  # the current row, or whether the end is in sight
    evidence_asked = Signal()
    copy_asked = Signal()

    def __init__(self, links: Links) -> None:
        self.rows: Rows | None = None
        self._entries: dict[int, Block] = {}
        self._sheets: dict[int, Sheet] = {}
        super().__init__()
        self._links = links
        self._moment: int | None = None
        self._marked: tuple[Sheet, Body, QTextCursor] | None = None
        self._arrivals = QTimer(self, singleShot=True, interval=0)
        self._arrivals.timeout.connect(self.settle)
        self._texts = Texts(links.worker, self._arrivals.start, links.failed.emit)
        self.setAccessibleName("Conversation")
        self.setAccessibleDescription("Right unfolds a row, and Left folds it.")
        self.setProperty("role", "bare")
        self.setMouseTracking(True)
        self.selectionModel().currentChanged.connect(lambda: self.changed.emit())

    def show_report(self, report: Report | None, moment: int | None = None) -> None:
        self._moment = moment
        if report and self.rows and self.rows.continues(report):
            self.rows.update(report)
        else:
            self._texts.clear()
            self._marked = None
            self.show_keys([])
            self.rows = Rows(report) if report else None
            self.following = bool(report and report.status.live)
        self._refresh()

    def _refresh(self) -> None:
        self._entries = {}
        self.show_keys(self.rows.keys() if self.rows else [])

    def entry(self, key: int) -> Block:
        assert self.rows
        if key not in self._entries:
            self._entries[key] = entries.entry(self.rows, key, self._moment)
        return self._entries[key]

    def sheet(self, key: int) -> Sheet:
        entry, sheet = self.entry(key), self._sheets.get(key)
        loaded = self._texts.get(entry)
        width = min(_WIDEST, self.viewport().width() - 2 * _MARGIN)
        if not (sheet and sheet.loaded is loaded and (sheet.entry, sheet.width) == (entry, width)):
            sheet = self._sheets[key] = Sheet(entry, loaded, width, self.font())
        return sheet

    def measure(self, key: int) -> int:
        return self.sheet(key).height

    def is_complete(self, key: int) -> bool:
        return not self._texts.lacks(self.entry(key))

    def settled(self, near: list[int]) -> None:
        self._sheets = {key: self._sheets[key] for key in near}
        self._entries = {key: sheet.entry for key, sheet in self._sheets.items()}
        if self.rows:
            self._texts.want(self.rows.report.status, list(self._entries.values()))
        self.changed.emit()

    def say(self, key: int, role: int) -> str | None:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return self.entry(key).name
        if role == Qt.ItemDataRole.AccessibleDescriptionRole:
            loaded = self._texts.get(self.entry(key)) or ()
            return words.lines(*(each.passage.text[:_SPOKEN] for each in loaded))[:_SPOKEN]
        return as_tip(self.entry(key).hover) if role == Qt.ItemDataRole.ToolTipRole else None

    @property
    def marked_text(self) -> str:
        """What the user has dragged over."""
        return self._marked[2].selection().toPlainText() if self._marked else ""

    def land(self, index: int, sought: str = "") -> None:
        """Show an item, unfolded, near the top, with the `sought` words marked."""
        if self.rows and index < len(self.rows.report.items):
            key = self.rows.reveal(index)
            self.rows.sought = {key: sought}
            self.following = False
            self._refresh()
            key = self.keys[self.row_of(key)]
            self.make_current(key)
            self.hold(key, _LANDING)
            self.settle()

    def land_on_request(self, number: int) -> None:
        """Show what the model wrote in answer to a request."""
        if self.rows and (items := self.rows.report.items):
            self.land(conversation.response_to(items, number).index)

    def fold(self, key: int, unfold: bool) -> None:
        if self.rows and self.entry(key).foldable:
            (self.rows.unfolded.add if unfold else self.rows.unfolded.discard)(key)
            self.rows.whole.discard(key)
            self.hold(key, max(0, self.top_of(key)))
            self._refresh()

    def fold_all(self, unfold: bool) -> None:
        if self.rows:
            self.rows.fold_all(unfold)
            self._refresh()

    def _take_link(self, key: int, link: str) -> None:
        if link == AGENT:
            self._links.agent_asked.emit(self.entry(key).agent)
        elif link == MORE and self.rows:
            self.rows.whole.add(key)
            self.hold(key)
            self._refresh()
        else:
            self.evidence_asked.emit()

    def _left_edge(self, sheet: Sheet) -> int:
        return (self.viewport().width() - sheet.width) // 2

    def paintEvent(self, event: QPaintEvent) -> None:
        marked, current = self._marked[2] if self._marked else None, self.current
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setClipRect(event.rect())
            if not self.keys:
                painter.setPen(theme.colours().muted)
                empty = "Nothing has been said yet. The first prompt will appear here."
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, empty)
            for key in self.in_sight():
                sheet = self.sheet(key)
                painter.save()
                painter.translate(self._left_edge(sheet), self.top_of(key))
                sheet.paint(painter, key == current, self.hasFocus(), marked)
                painter.restore()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if self.rows and event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._sheets = {}
            self._arrivals.start()

    def _under(self, event: QMouseEvent) -> tuple[int, Sheet, QPointF] | None:
        """The row under the mouse, and where in it."""
        if (row := self.rowAt(int(event.position().y()))) < 0:
            return None
        sheet = self.sheet(key := self.keys[row])
        return key, sheet, event.position() - QPointF(self._left_edge(sheet), self.top_of(key))

    @staticmethod
    def _position(body: Body, at: QPointF) -> int:
        assert isinstance(body.content, QTextDocument)
        layout = body.content.documentLayout()
        return max(0, layout.hitTest(at - body.origin, Qt.HitTestAccuracy.FuzzyHit))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not (under := self._under(event)):
            return
        key, sheet, at = under
        self.make_current(key)
        if event.button() is not Qt.MouseButton.LeftButton:
            return
        self._marked, entry = None, sheet.entry
        if link := sheet.link_at(at):
            self._take_link(key, link)
        elif sheet.head.contains(at) or not entry.unfolded:
            self.fold(key, not entry.unfolded)
        elif (body := sheet.text_at(at)) and isinstance(body.content, QTextDocument):
            cursor = QTextCursor(body.content)
            cursor.setPosition(self._position(body, at))
            if event.type() is QEvent.Type.MouseButtonDblClick:
                cursor.select(QTextCursor.SelectionType.WordUnderCursor)
            self._marked = sheet, body, cursor
        self.viewport().update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (under := self._under(event)) and under[1].text_at(under[2]):
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (
            event.buttons() & Qt.MouseButton.LeftButton
            and self._marked
            and self.current is not None
        ):
            sheet, body, cursor = self._marked
            at = event.position() - QPointF(self._left_edge(sheet), self.top_of(self.current))
            cursor.setPosition(self._position(body, at), QTextCursor.MoveMode.KeepAnchor)
            self.viewport().update()
            return
        shape = Qt.CursorShape.ArrowCursor
        if under := self._under(event):
            _, sheet, at = under
            if sheet.link_at(at) or sheet.head.contains(at) or not sheet.entry.unfolded:
                shape = Qt.CursorShape.PointingHandCursor
            elif sheet.text_at(at):
                shape = Qt.CursorShape.IBeamCursor
        self.viewport().setCursor(shape)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Qt would select the row that a drag ends on."""

    def _step(self, key: int, by: int) -> None:
        """A row that is taller than the screen is scrolled through before the next is chosen."""
        top, room, bar = self.top_of(key), self.viewport().height(), self.verticalScrollBar()
        hidden = -top if by < 0 else top + self.measure(key) - room
        if hidden > 0 and key in self.in_sight():
            bar.setValue(bar.value() + by * min(hidden, room // 3))
        else:
            self.choose(self.keys[min(max(0, self.row_of(key) + by), len(self.keys) - 1)])

    def _page(self, by: int) -> None:
        bar = self.verticalScrollBar()
        bar.setValue(bar.value() + by * self.viewport().height() * 9 // 10)
        self.make_current(self.in_sight()[-(by > 0)])

    def _to_turn(self, rows: Rows, key: int, by: int) -> None:
        turns, turn = rows.report.turns, rows.turn(key)
        if by > 0 or key == key_of(Role.TURN, turn.start):
            turn = turns[min(max(0, turn.number - 1 + by), len(turns) - 1)]
        self.choose(key_of(Role.TURN, turn.start))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not (rows := self.rows) or not self.keys:
            return
        pressed, key = event.key(), self.in_sight()[0] if self.current is None else self.current
        entry, by = self.entry(key), -1 if pressed in (Key.Key_Up, Key.Key_PageUp) else 1
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_asked.emit()
            return
        self._marked = self._marked if pressed == Key.Key_Control else None
        if pressed in (Key.Key_Up, Key.Key_Down):
            if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
                self._to_turn(rows, key, by)
            else:
                self._step(key, by)
        elif pressed in (Key.Key_PageUp, Key.Key_PageDown):
            self._page(by)
        elif pressed == Key.Key_Home:
            self.choose(self.keys[0])
        elif pressed == Key.Key_End:
            self.choose(self.keys[-1])
            self.follow()
        elif pressed in (Key.Key_Return, Key.Key_Enter, Key.Key_Space):
            self.fold(key, not entry.unfolded)
        elif pressed == Key.Key_Right and not entry.unfolded:
            self.fold(key, True)
        elif pressed == Key.Key_Right and (links := self.sheet(key).links):
            self._take_link(key, links[0])
        elif pressed == Key.Key_Left and entry.foldable and entry.unfolded:
            self.fold(key, False)
        elif pressed == Key.Key_Left:
            self.choose(key_of(Role.TURN, rows.turn(key).start))
        else:
            event.ignore()
