"""A report's handoff, as a /compact command or as a note for a fresh session."""

from brimful.analysis.handoff.command import command, ticked
from brimful.analysis.handoff.text import CLOSING, sections
from brimful.model.report import Report


def compact_command(report: Report, ending: str = CLOSING) -> str:
    return command(report.words, ticked(report.words, report.handoff, ending), ending)


def note(report: Report) -> str:
    """Markdown, worded as facts: the model should not take an old note for new orders."""
    status = report.status
    where = ", on branch ".join(
        f"`{each[:150]}`" for each in (status.project, status.branch) if each
    )
    text = f"# Handoff: {status.name}\n\nNotes from session {status.session_id[:40]}"
    return text + (f" in {where}.\n" if where else ".\n") + sections(report.handoff)
