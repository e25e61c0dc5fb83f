"""A session whose transcript has gone: what the ledger kept of it."""

from PySide6.QtWidgets import QWidget

from brimful.desktop.window.history.compare import Compare
from brimful.desktop.window.links import Links
from brimful.desktop.window.widgets import Label, column, fill
from brimful.services.history.history import Session

_GONE = (
    "Its transcript has been deleted, so its text is gone. Brimful kept its totals and its "
    "trajectory."
)


class KeptPage(QWidget):
    def __init__(self, links: Links) -> None:
        super().__init__()
        self.title, self.figures = Label(role="title"), Compare(links)
        note = Label(_GONE, "muted", wrap=True)
        fill(self, column(self.title, note, self.figures, gap=8, grow=self.figures), 16, 14, 16, 14)

    def show_session(self, session: Session) -> None:
        self.title.setText(session.name)
        self.figures.show_sessions([session])
