"""One item in full: its redacted text or image, its size, and why it is believed to be there."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QFontDatabase, QImage, QPainter, QPaintEvent, QTextOption
from PySide6.QtWidgets import QPlainTextEdit, QStackedWidget, QWidget

from brimful import formats
from brimful.desktop.window import words
from brimful.desktop.window.images import decoded
from brimful.desktop.window.links import Links, Selection
from brimful.desktop.window.widgets import Button, Card, Frame, Label, column, fill
from brimful.model.item import Item
from brimful.model.part import Kind
from brimful.model.report import Report
from brimful.model.status import Status
from brimful.services.session.fulltext import FullText, full_text

_FIRST = 20_000  # characters shown at once: laying out more would hold up a frame
_NO_TEXT = {Kind.THINKING: "The transcript does not hold the text of this thinking."}


class Picture(QWidget):
    image = QImage()

    def paintEvent(self, event: QPaintEvent) -> None:
        size = QSizeF(self.image.size())
        size.scale(size.boundedTo(self.size()), Qt.AspectRatioMode.KeepAspectRatio)
        corner = QPointF((self.width() - size.width()) / 2, 4)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(QRectF(corner, size), self.image)


def _load(status: Status, item: Item) -> tuple[FullText, QImage]:
    found = full_text(status, item)
    return found, decoded(found.image)


class Detail(Card):
    def __init__(self, links: Links, prompt: str) -> None:
        self.facts, self.reason = Label(wrap=True), Label(role="muted", wrap=True)
        self.text, self.picture = QPlainTextEdit(), Picture(accessibleName="The image")
        self.text.setReadOnly(True)
        self.text.setAccessibleName("The item's text, redacted")
        self.text.setProperty("role", "bare")
        self.text.setTabChangesFocus(True)
        self.text.setUndoRedoEnabled(False)
        self.text.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.text.font().pointSizeF() * 0.95)
        self.text.setFont(font)
        self._views = QStackedWidget()
        self._views.addWidget(self.text)
        self._views.addWidget(self.picture)
        self.rest = Button("Show all", lambda: self._show_text(whole=True), "link")
        self.copy = Button("Copy", lambda: self.copy.copy(self._full.text), "link")
        self.read = Button("Read", self._read, "link", "Show it in the conversation")
        about, body = column(self.facts, self.reason, Frame("rule"), gap=4), QWidget()
        about.setContentsMargins(4, 0, 4, 0)
        fill(body, column(about, self._views, gap=4, grow=self._views), 4, 0, 4, 0)
        super().__init__("", body, self.rest, self.copy, self.read)
        self._links, self._prompt = links, prompt
        self._full, self._query = FullText(""), ""
        self._key: tuple[object, ...] = ()
        self.show_item(None, None)

    def show_item(self, report: Report | None, item: Item | None, query: str = "") -> None:
        self._index = item.index if item else None
        self.read.setVisible(item is not None)
        if report is None or item is None:
            self._links.worker.cancel(self)
            self._key = ()
            self.title.say("Detail")
            self.facts.say(None)
            self.reason.say(self._prompt)
            self._say("")
            return
        usd = report.carrying_usd(item)
        self.title.say(item.label, item.label)
        self.facts.say(
            words.joined(
                f"{item.tokens:,} tokens, {item.basis}",
                item.category.label,
                f"{formats.dollars(usd)} to carry" if usd else None,
            ),
            words.lines(words.BASIS[item.basis], f"To carry: {words.CARRYING.lower()}"),
        )
        self.reason.say(words.lines(f"{item.state.label}: {item.reason}", item.file))
        path = report.status
        if (key := (path, item.offset, item.digest, query)) != self._key:
            self._key, self._query = key, query
            self._say("Reading…")
            self._links.worker.ask(
                lambda _: _load(path, item),
                lambda found: self._show(item, *found),
                key=self,
                failed=self._say,
            )

    def _read(self) -> None:
        self._links.reading_asked.emit(Selection(select=self._index, sought=self._query))

    def _say(self, message: str) -> None:
        self._full, self.picture.image = FullText(""), QImage()
        self.text.clear()
        self.text.setPlaceholderText(message)
        self._views.setCurrentWidget(self.text)
        self.rest.hide()
        self.copy.hide()

    def _show(self, item: Item, full: FullText, image: QImage) -> None:
        if item.kind is Kind.IMAGE and image.isNull():
            self._say("This image is damaged, or in a format that cannot be shown.")
        elif item.kind is Kind.IMAGE:
            self.picture.image = image
            self._views.setCurrentWidget(self.picture)
        else:
            self._say(_NO_TEXT.get(item.kind, "This item has no text."))
            self._full = full
            self.copy.setVisible(bool(full.text))
            self._show_text(whole=full.text.lower().find(self._query.lower()) > _FIRST - 500)

    def _show_text(self, whole: bool) -> None:
        text = self._full.text if whole else self._full.text[:_FIRST]
        left = self._full.cut + len(self._full.text) - len(text)
        place = self.text.verticalScrollBar().value()
        self.text.setPlainText(text + (f"\n\n… and {left:,} more characters" if left else ""))
        self.text.verticalScrollBar().setValue(place)
        self.rest.setVisible(len(text) < len(self._full.text))
        if self._query and not place:
            self.text.find(self._query)
