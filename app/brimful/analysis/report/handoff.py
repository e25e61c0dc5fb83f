"""A handoff, as a /compact command or as a note for a fresh session."""

from typing import TYPE_CHECKING

from msgspec import Struct

from brimful.analysis.handoff.command import command, ticked
from brimful.analysis.handoff.text import CLOSING, sections
from brimful.model.handoff import Entry
from brimful.model.status import Status
from brimful.model.words import Words

if TYPE_CHECKING:
    from brimful.model.report import Report


class Handoff(Struct, frozen=True):
    """The few fields of a report that its handoff is worded from."""

    status: Status
    words: Words
    handoff: tuple[Entry, ...]


def compact_command(report: "Report | Handoff", ending: str = CLOSING) -> str:
    return command(report.words, ticked(report.words, report.handoff, ending), ending)


def note(report: "Report | Handoff") -> str:
    """Markdown, worded as facts: the model should not take an old note for new orders."""
    status = report.status
    where = ", on branch ".join(
        f"`{each[:150]}`" for each in (status.project, status.branch) if each
    )
    text = f"# Handoff: {status.name}\n\nNotes from session {status.session_id[:40]}"
    return text + (f" in {where}.\n" if where else ".\n") + sections(report.handoff)
