"""How one part of the window leads to another, without knowing it."""

from msgspec import Struct
from PySide6.QtCore import QObject, Signal

from brimful.desktop.worker import Worker
from brimful.model.item import Category


class Selection(Struct, frozen=True):
    """The evidence that a link leads to."""

    label: str = ""
    items: tuple[int, ...] | None = None  # only these
    category: Category | None = None  # of those in context, now or at `request`
    request: int | None = None
    select: int | None = None
    sought: str = ""  # words to mark in that item


def to_items(label: str, items: tuple[int, ...]) -> Selection:
    """One item is shown among its neighbours, and several on their own."""
    return Selection(select=items[0]) if len(items) == 1 else Selection(label, items)


class Links(QObject):
    evidence_asked = Signal(object)  # a Scope
    reading_asked = Signal(object)  # a Scope, to be shown in the conversation
    moment_asked = Signal(object)  # the number of a request, or None for now
    agent_asked = Signal(str)  # "" is the main thread
    session_asked = Signal(str, str, object)  # its id, a subagent, and an item's offset or None
    go_to_asked = Signal(str)  # a session's terminal
    text_sought = Signal(str)  # just before `session_asked`: the words to mark in that item
    settings_asked = Signal(str)  # a section, and perhaps a model in it: "limits/glm-5"
    failed = Signal(str)

    def __init__(self, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self.worker = worker
