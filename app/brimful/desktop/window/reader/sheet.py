"""One row of the conversation, laid out for a width and ready to be painted."""

import re
from typing import NamedTuple

from msgspec.structs import replace
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFont,
    QFontMetrics,
    QImage,
    QPainter,
    QPalette,
    QPen,
    QTextCursor,
    QTextDocument,
)

from brimful import formats, palette
from brimful.desktop import theme
from brimful.desktop.window import words
from brimful.desktop.window.reader import typeset
from brimful.desktop.window.reader.entries import Block
from brimful.desktop.window.reader.rows import Role
from brimful.desktop.window.reader.texts import Loaded
from brimful.services.session.passages import Form, Passage

MORE, EVIDENCE, AGENT = "more", "evidence", "agent"  # what a link does
# Lines and characters of one row. Laying out more than the last would hold up a frame.
_SHORT, _WHOLE = (14, 1_400), (300, 14_000)
_SHORT_BY_FORM = {Form.PROSE: (80, 5_000), Form.DIFF: (40, 3_000)}
_LEAD_IN = 200  # characters before a search hit
_INDENT, _PAD, _GAP = 28, 10, 6
_IMAGE = QSizeF(560, 320)
_BOXED = (Form.INPUT, Form.OUTPUT, Form.ERROR, Form.DIFF)
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine


class Body(NamedTuple):
    """A piece of a row's text, or an image."""

    box: QRectF
    form: Form
    content: QTextDocument | QImage

    @property
    def origin(self) -> QPointF:
        return self.box.topLeft() + (QPointF(_PAD, _GAP) if self.form in _BOXED else QPointF())


class _Label(NamedTuple):
    box: QRectF
    text: str
    colour: str
    font: QFont
    link: str = ""


def _start(text: str, lines: int, characters: int) -> str:
    return "".join(text[:characters].splitlines(keepends=True)[:lines]).rstrip("\n")


def _from_hit(passage: Passage, sought: str) -> Passage:
    """A long passage begins just before the words that a search found, so that they show."""
    hit = re.search(re.escape(sought), passage.text, re.IGNORECASE) if sought else None
    if not hit or hit.end() <= len(_start(passage.text, *_SHORT)):
        return passage
    start = max(0, hit.start() - _LEAD_IN)
    before = passage.text[start : hit.start()].split("\n")[-3:]
    return replace(passage, text="…\n" + "\n".join(before) + passage.text[hit.start() :])


class Sheet:
    def __init__(self, entry: Block, loaded: list[Loaded] | None, width: int, font: QFont) -> None:
        self.entry, self.loaded, self.width, self._font = entry, loaded, width, font
        self.bodies: list[Body] = []
        self.links: list[str] = []
        self._labels: list[_Label] = []
        self._line = QFontMetrics(font).height() + 10
        self._left, self._right = (_INDENT, width - 12)
        is_banner = entry.role in (Role.TURN, Role.COMPACTION)
        self._top = 10 if is_banner else 1
        self._y: float = self._top + (3 if is_banner else 0 if entry.foldable else _GAP)
        self.head = QRectF(0, self._y, width, self._line if entry.foldable else 0)
        if entry.foldable:
            self._heading()
        if entry.role is Role.COMPACTION and entry.unfolded:
            self._y += 2 * _GAP
        if loaded is not None:
            self._passages(loaded)
        elif entry.preview:
            self._text(Form.TEXT, entry.preview)
        if entry.ending:
            self._y -= _GAP
            self._label(f"↳ {entry.ending}", self._left, self._right, theme.colours().muted)
            self._y += self._line + 2
        if entry.agent and entry.unfolded:
            self._link("Read the subagent's conversation ›", AGENT)
        self.height = int(self._y) + (5 if entry.role is Role.TURN and entry.unfolded else 1) + 2

    def _label(
        self, text: str, left: float, right: float, colour: str, bold: bool = False, link: str = ""
    ) -> float:
        """Puts one line between two edges, and gives where it ends."""
        font = QFont(self._font)
        font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
        metrics = QFontMetrics(font)
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(right - left))
        box = QRectF(left, self._y, metrics.horizontalAdvance(text) + 2, self._line)
        self._labels.append(_Label(box, text, colour, font, link))
        return box.right()

    def _link(self, text: str, link: str) -> None:
        self._label(text, self._left, self._right, theme.colours().accent, link=link)
        self.links.append(link)
        self._y += self._line

    def _heading(self) -> None:
        entry, colours = self.entry, theme.colours()
        facts = words.joined(entry.gone if entry.role is Role.TURN else "", entry.facts)
        edge = self._right - QFontMetrics(self._font).horizontalAdvance(facts) - 2
        self._label(facts, edge, self._right + 4, colours.danger if entry.failed else colours.muted)
        left: float = self._left + (14 if entry.category else 0)
        ink = colours.muted if entry.gone or entry.role is Role.BACKGROUND else colours.text
        left = self._label(entry.title, left, edge - 12, ink, entry.role is not Role.BACKGROUND)
        self._label(entry.subject, left + 6, edge - 16, colours.muted)
        self._y += self._line

    def _text(self, form: Form, text: str) -> None:
        boxed, width = form in _BOXED, self._right - self._left
        document = typeset.document(form, text, self._font)
        typeset.mark(document, self.entry.sought)
        document.setTextWidth(width - 2 * _PAD * boxed)
        box = QRectF(self._left, self._y, width, document.size().height() + 2 * _GAP * boxed)
        self.bodies.append(Body(box, form, document))
        self._y = box.bottom() + _GAP

    def _image(self, image: QImage) -> None:
        room = QSizeF(self._right - self._left, image.height())
        size = QSizeF(image.size())
        most = size.boundedTo(room if self.entry.whole else room.boundedTo(_IMAGE))
        size.scale(most, Qt.AspectRatioMode.KeepAspectRatio)
        self.bodies.append(Body(QRectF(QPointF(self._left, self._y), size), Form.IMAGE, image))
        self._y += size.height() + _GAP
        if size.width() < min(image.width(), room.width()) - 1:
            self._link("Enlarge", MORE)

    def _passages(self, loaded: list[Loaded]) -> None:
        lines, characters = _WHOLE
        for full, image in loaded:
            if image is not None:
                self._image(image)
                continue
            passage = full if self.entry.whole else _from_hit(full, self.entry.sought)
            short = _SHORT_BY_FORM.get(passage.form, _SHORT)
            most = _WHOLE if self.entry.whole else short
            text = _start(passage.text, min(most[0], lines), min(most[1], characters))
            # Each passage has a cost of its own, and an edit can have hundreds.
            lines, characters = lines - len(text.splitlines()) - 4, characters - len(text)
            self._passage(passage, text)
            if passage is not full and MORE not in self.links:
                self._link("Show it from the start", MORE)
            if lines <= 0 or characters <= 0:
                break
        if (lines <= 0 or characters <= 0) and EVIDENCE not in self.links:
            self._link("Read all of it in Evidence ›", EVIDENCE)

    def _passage(self, passage: Passage, text: str) -> None:
        if passage.file:
            self._label(passage.file, self._left, self._right, theme.colours().muted)
            self._y += self._line
        self._text(passage.form, text)
        if rest := passage.text[len(text) :].strip("\n"):
            self._y -= _GAP
            left = formats.count(rest.count("\n") + 1, "more line")
            if self.entry.whole:
                self._link(f"{left.capitalize()} in Evidence ›", EVIDENCE)
            else:
                self._link(f"Show {left}", MORE)

    def link_at(self, at: QPointF) -> str:
        return next((label.link for label in self._labels if label.box.contains(at)), "")

    def text_at(self, at: QPointF) -> Body | None:
        texts = (body for body in self.bodies if body.form is not Form.IMAGE)
        return next((body for body in texts if body.box.contains(at)), None)

    def _paint_ground(self, painter: QPainter, current: bool, focused: bool) -> None:
        entry, colours = self.entry, theme.colours()
        is_turn = entry.role is Role.TURN
        below = 5 if is_turn and entry.unfolded else 1
        box = QRectF(0.5, self._top + 0.5, self.width - 1, self.height - self._top - below - 1)
        painter.setPen(Qt.PenStyle.NoPen)
        if is_turn:
            painter.setBrush(typeset.tint(colours.hover if entry.gone else colours.selected, 130))
            painter.drawRoundedRect(box, 7, 7)
        elif entry.role is Role.COMPACTION:
            painter.setBrush(QColor(colours.caution))
            painter.drawRoundedRect(
                QRectF(box.topLeft(), QSizeF(box.width(), self._line + 5)), 7, 7
            )
        if current:
            painter.setPen(QColor(colours.accent if focused else colours.border))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(box, 7, 7)

    def _paint_marks(self, painter: QPainter) -> None:
        """The arrow that shows whether it is folded, and its category's colour."""
        entry, y = self.entry, self.head.center().y()
        painter.setPen(QPen(QColor(theme.colours().muted), 1.4))
        arrow = ((-4, -2), (0, 2), (4, -2)) if entry.unfolded else ((-2, -4), (2, 0), (-2, 4))
        painter.drawPolyline([QPointF(15 + across, y + down) for across, down in arrow])
        if entry.category:
            colour = theme.colours().border if entry.gone else palette.CATEGORY[entry.category]
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colour))
            painter.drawEllipse(QPointF(self._left + 4, y), 3.5, 3.5)

    def _paint_body(self, painter: QPainter, body: Body, marked: QTextCursor | None) -> None:
        colours, gone = theme.colours(), self.entry.gone
        if isinstance(body.content, QImage):
            painter.setOpacity(0.5 if gone else 1)
            painter.drawImage(body.box, body.content)
            painter.setOpacity(1)
            return
        if body.form in _BOXED:
            painter.setPen(QColor(colours.danger if body.form is Form.ERROR else colours.line))
            painter.setBrush(QColor(colours.card if body.form is Form.INPUT else colours.window))
            painter.drawRoundedRect(body.box.adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
        context = QAbstractTextDocumentLayout.PaintContext()
        ink = QPalette()
        ink.setColor(QPalette.ColorRole.Text, QColor(colours.muted if gone else colours.text))
        context.palette = ink
        context.clip = painter.clipBoundingRect().translated(-body.origin)
        if marked is not None and marked.document() is body.content:
            selection = QAbstractTextDocumentLayout.Selection()
            selection.cursor, selection.format = marked, typeset.marked_format()
            context.selections = [selection]
        painter.translate(body.origin)
        body.content.documentLayout().draw(painter, context)
        painter.translate(-body.origin)

    def paint(
        self, painter: QPainter, current: bool, focused: bool, marked: QTextCursor | None
    ) -> None:
        """`marked` is the text that the user has dragged over, in any row."""
        self._paint_ground(painter, current, focused)
        if self.entry.foldable:
            self._paint_marks(painter)
        for label in self._labels:
            painter.setFont(label.font)
            painter.setPen(QColor(label.colour))
            painter.drawText(label.box, _LEFT, label.text)
        for body in self.bodies:
            self._paint_body(painter, body, marked)
