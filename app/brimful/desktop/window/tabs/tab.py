"""What every tab has in common."""

from typing import ClassVar

from PySide6.QtWidgets import QWidget

from brimful.desktop.window.links import Links
from brimful.desktop.window.table import Table
from brimful.model.report import Report


class Tab(QWidget):
    """Only the tab in sight is updated. `report` and `moment` are set before `show_report`."""

    title: ClassVar[str]

    def __init__(self, links: Links) -> None:
        super().__init__()
        self.links = links
        self.report: Report | None = None
        self.moment: int | None = None  # the request that the user is looking back at

    @staticmethod
    def count(report: Report) -> int:
        """A number to show beside the title."""
        return 0

    def show_report(self, report: Report) -> None:
        raise NotImplementedError

    def clear(self) -> None:
        """Let go of the thread's data, and of choices that made sense only for it."""
        for table in self.findChildren(Table):
            table.show_rows((), top=True)
