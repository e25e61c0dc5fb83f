"""Sets a passage in type.

Text goes into a document only through `insertText`, and never through Qt's HTML or Markdown
readers. So a transcript can make words bold, but it cannot make a link or load an image.
"""

import re
from itertools import groupby
from textwrap import dedent

from PySide6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFrameFormat,
    QTextOption,
    QTextTableCellFormat,
    QTextTableFormat,
)

from brimful import palette
from brimful.desktop import theme
from brimful.services.session.passages import Form

_INLINE = re.compile(r"(`[^`\n]+`|\*\*[^*\n]+\*\*)")
_LISTED = re.compile(r"( *)([-*]|[0-9]{1,3}\.) +(.*)")
_HEADING = re.compile(r"#{1,6} +(.*)")
_RULE = re.compile(r"[-|: ]{3,}")
_CHANGED = {"+": "ok", "-": "critical"}
_MOST_COLUMNS = 12
_MOST_MARKS = 1_200
_MOST_HITS = 20
_LEADING = 125  # percent
_PROPORTIONAL = QTextBlockFormat.LineHeightTypes.ProportionalHeight.value


def text_font(base: QFont) -> QFont:
    font = QFont(base)
    font.setPointSizeF(max(10.5, base.pointSizeF() * 1.08))
    return font


def tint(colour: str, alpha: int) -> QColor:
    found = QColor(colour)
    found.setAlpha(alpha)
    return found


class _Typesetter:
    def __init__(self, base: QFont) -> None:
        self.document = QTextDocument()
        self.document.setUndoRedoEnabled(False)
        self.document.setDocumentMargin(0)
        self.document.setDefaultFont(text_font(base))
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setTabStopDistance(28)
        self.document.setDefaultTextOption(option)
        self._cursor, self._begun = QTextCursor(self.document), False
        self.plain, self.bold, self.code = QTextCharFormat(), QTextCharFormat(), QTextCharFormat()
        self.bold.setFontWeight(QFont.Weight.DemiBold)
        fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        fixed.setPointSizeF(text_font(base).pointSizeF() * 0.9)
        self.code.setFont(fixed)
        self._shade = tint(theme.colours().muted, 30)
        self._inline_code = QTextCharFormat(self.code)
        self._inline_code.setBackground(self._shade)

    def _block(
        self, above: int = 0, left: int = 0, hang: int = 0, fill: QColor | None = None
    ) -> None:
        block = QTextBlockFormat()
        block.setTopMargin(above)
        block.setLeftMargin(left + hang)
        block.setTextIndent(-hang)
        if fill is None:
            block.setLineHeight(_LEADING, _PROPORTIONAL)
        else:
            block.setBackground(fill)
        (self._cursor.insertBlock if self._begun else self._cursor.setBlockFormat)(block)
        self._begun = True

    def lines(self, text: str, style: QTextCharFormat) -> None:
        self._block()
        self._cursor.insertText(text, style)

    def diff(self, text: str) -> None:
        """The indentation that all lines share is left out, so that fewer of them wrap."""
        lines = text.split("\n")
        code = dedent("\n".join("" if line.startswith("@@") else line[1:] for line in lines))
        said = (
            ("⋯" if line == "@@" else line) if line.startswith("@@") else f"{line[:1]} {rest}"
            for line, rest in zip(lines, code.split("\n"), strict=True)
        )
        for mark, run in groupby(said, key=lambda line: line[:1]):
            level = _CHANGED.get(mark)
            fill = tint(palette.LEVEL[level], 44) if level else QColor(0, 0, 0, 0)
            self._block(hang=32, fill=fill)
            self._cursor.insertText("\n".join(run), self.code)

    def _inline(self, cursor: QTextCursor, text: str, style: QTextCharFormat) -> None:
        for number, piece in enumerate(_INLINE.split(text)):
            if not number % 2:
                cursor.insertText(piece, style)
            elif piece.startswith("`"):
                cursor.insertText(piece[1:-1], self._inline_code)
            else:
                self._inline(cursor, piece[2:-2], self.bold)

    def _table(self, lines: list[str]) -> None:
        rows = [
            line.strip().strip("|").split("|", _MOST_COLUMNS)
            for line in lines
            if not _RULE.fullmatch(line)
        ]
        if not rows:
            return
        style = QTextTableFormat()
        style.setBorderCollapse(True)
        style.setBorder(0)
        style.setCellPadding(5)
        style.setTopMargin(6)
        style.setBottomMargin(10)
        ruled = QTextTableCellFormat()
        ruled.setBottomBorder(1)
        ruled.setBottomBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        ruled.setBottomBorderBrush(QColor(theme.colours().border))
        ruled.setRightPadding(14)
        table = self._cursor.insertTable(len(rows), max(map(len, rows)), style)
        for row, cells in enumerate(rows):
            for column, text in enumerate(cells):
                cell = table.cellAt(row, column)
                cell.setFormat(ruled)
                cursor = cell.firstCursorPosition()
                self._inline(cursor, text.strip(), self.plain if row else self.bold)
        self._cursor.movePosition(QTextCursor.MoveOperation.End)
        self._begun = False  # Qt has put an empty block after the table

    def _paragraphs(self, lines: list[str]) -> None:
        above = 7
        for line in lines:
            if not line.strip() or _RULE.fullmatch(line):
                above = 7
                continue
            if heading := _HEADING.match(line):
                self._block(above + 3)
                self._inline(self._cursor, heading[1], self.bold)
            elif listed := _LISTED.match(line):
                mark = "•" if listed[2] in "-*" else listed[2]
                self._block(max(above, 2), left=4 + 6 * min(len(listed[1]), 12), hang=16)
                self._inline(self._cursor, f"{mark}  {listed[3]}", self.plain)
            else:
                words = line.lstrip(" ")
                self._block(above, left=6 * min(len(line) - len(words), 12))
                self._inline(self._cursor, words, self.plain)
            above = 0

    def prose(self, text: str) -> None:
        """The little of Markdown that replies use: emphasis, code, headings, lists and tables."""
        for number, piece in enumerate(re.split(r"(?m)^ *```[^`\n]*$\n?", text)):
            lines = piece.rstrip("\n").split("\n")
            if number % 2:
                self._block(above=6, fill=self._shade)
                self._cursor.insertText("\u2028".join(lines), self.code)
                continue
            for is_table, run in groupby(lines, key=lambda line: line.startswith("|")):
                (self._table if is_table else self._paragraphs)(list(run))


def document(form: Form, text: str, base: QFont) -> QTextDocument:
    setter = _Typesetter(base)
    # Each cell and each change of style takes time, and so many would hold up a frame.
    if form is Form.PROSE and sum(map(text.count, "|`*")) > _MOST_MARKS:
        form = Form.TEXT
    if form is Form.PROSE:
        setter.prose(text)
    elif form is Form.DIFF:
        setter.diff(text)
    else:
        setter.lines(text, setter.plain if form is Form.TEXT else setter.code)
    return setter.document


def marked_format() -> QTextCharFormat:
    style = QTextCharFormat()
    style.setBackground(tint(theme.colours().solid, 90))
    return style


def mark(document: QTextDocument, sought: str) -> None:
    """Highlight the first few places where a search's words stand."""
    style, cursor = QTextCharFormat(), QTextCursor(document)
    style.setBackground(tint(palette.LEVEL["notice"], 110))
    for _ in range(_MOST_HITS if sought else 0):
        if (cursor := document.find(sought, cursor)).isNull():
            break
        cursor.mergeCharFormat(style)
