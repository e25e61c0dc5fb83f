"""The list of the window's keys."""

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from brimful.desktop.window.widgets import Button, Label, column, fill, row

OPENED_BY = ("F1", "Ctrl+/", "?")
# Within an entry's keys, a space separates them and "to" makes a range.
_KEYS = {
    "Anywhere": {
        "F1 Ctrl+/ ?": "This list",
        "Ctrl+K": "Search the sessions",
        "Ctrl+F": "Search the text",
        "Ctrl+1 to Ctrl+9": "Pick a tab",
        "Ctrl+Y": "History",
        "Ctrl+E": "Savings",
        "Ctrl+,": "Settings",
        "Ctrl+W": "Close the window",
        "Ctrl+Q": "Quit Brimful",
    },
    "In a session": {
        "Ctrl+G": "Go to its terminal",
        "Ctrl+Shift+C": "Copy /compact",
        "Alt+Left": "Back from a subagent",
        "Esc": "Back from an earlier request",
    },
    "In the conversation": {
        "Right Left": "Unfold, fold",
        "Ctrl+Up Ctrl+Down": "Previous or next turn",
        "End": "Follow the end",
        "F3 Shift+F3": "Step through a clue's items",
    },
    "In a table": {
        "Enter": "Open the row",
        "Ctrl+C": "Copy the row",
        "Alt+1 to Alt+8": "Sort by a column",
    },
    "In a chart": {
        "Left Right": "Choose a request or a bar",
        "Shift+Left Shift+Right": "Move by ten",
        "Enter": "Open the largest addition",
        "+ - 0": "Zoom in, out, reset",
    },
    "In a legend": {"Left Right": "Choose a category", "Space": "List its items"},
}
_IN_FIRST_COLUMN = 3


def _native(keys: str) -> str:
    """As this platform writes them, such as ⌘K on macOS."""
    native = QKeySequence.SequenceFormat.NativeText
    named = (key if key == "to" else QKeySequence(key).toString(native) for key in keys.split())
    return "  ".join(named)


class Shortcuts(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keyboard shortcuts")
        grids = QGridLayout(), QGridLayout()
        for number, (place, keys) in enumerate(_KEYS.items()):
            grid = grids[number >= _IN_FIRST_COLUMN]
            grid.setHorizontalSpacing(16)
            grid.addWidget(heading := Label(place, "heading"), grid.rowCount(), 0, 1, 2)
            heading.setContentsMargins(0, 10, 0, 0)
            for key, action in keys.items():
                grid.addWidget(Label(_native(key)), line := grid.rowCount(), 0)
                grid.addWidget(Label(action, "muted"), line, 1)
        both = row(*(column(grid, None) for grid in grids), gap=36)
        fill(self, column(both, row(None, Button("Close", self.accept))), 20, 8, 20, 16)
        self.setFixedSize(self.sizeHint())  # or its labels would give way to a small screen
        self.finished.connect(self.deleteLater)
