"""Words a handoff: for the summarizer, or as a note for the model."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from brimful.analysis.handoff import prose
from brimful.formats import count
from brimful.model.handoff import Entry, Lost, Topic, Weight

LONGEST = 9_500  # a hook's output over 10,000 characters is cut, or swapped for a file path
_FRAME = 900  # characters for the headings and the opening words
_HEADINGS = {
    Topic.PIN: "Pinned by the user",
    Topic.GOAL: "The goal that the user set",
    Topic.SAID: "What the user said, oldest first (later lines win, and requests may be done)",
    Topic.PLAN: "From what the user approved as a plan",
    Topic.REQUEST: "The latest request",
    Topic.TASK: "Open tasks",
    Topic.EDITED: "Files being edited, latest first",
    Topic.FAILURE: "Last failure",
    Topic.READ: "Files read for reference",
    Topic.REPLY: "How the last reply began",
}
QUOTED = (Topic.PIN, Topic.GOAL, Topic.SAID, Topic.PLAN)
CLOSING = "Keep decisions and their reasons. Drop raw tool output."


def _size(entry: Entry) -> int:
    """In bytes, as the strictest client counts, with what is put around it."""
    return len(entry.line.encode(errors="replace")) + 5


def choose(entries: Sequence[Entry], room: int = LONGEST - _FRAME) -> list[Entry]:
    """The entries that matter most and fit, in their own order. Pins always do.

    The first prompt's rules come before later ones, since they set the terms of the session.
    Otherwise the latest words come first.
    """
    opening = next((entry.ref for entry in entries if entry.topic is Topic.SAID), None)

    def rank(number: int) -> tuple[int, ...]:
        entry = entries[number]
        if entry.topic in (Topic.PIN, Topic.GOAL, Topic.REQUEST):
            return 0, entry.topic is not Topic.PIN, number
        if entry.topic not in QUOTED:
            return (5 if entry.topic in (Topic.READ, Topic.REPLY) else 4 - entry.weight), 0, number
        early = entry.ref == opening and entry.weight > Weight.REMARK
        return 4 - entry.weight, 1 if early else 2, -entry.ref, number

    chosen = []
    for number in sorted(range(len(entries)), key=rank):
        if (size := _size(entries[number])) <= room or entries[number].topic is Topic.PIN:
            chosen.append(number)
            room -= size
    return [entries[number] for number in sorted(chosen)]


def lines_of(entries: Iterable[Entry], topic: Topic) -> list[str]:
    """The sentences of one prompt share a line. The request is given once, under its own topic."""
    entries = list(entries)
    request = next((entry for entry in entries if entry.topic is Topic.REQUEST), None)
    own = [entry for entry in entries if entry.topic is topic]
    if topic is Topic.SAID:
        own = [e for e in own if not (request and e.ref == request.ref and e.text in request.text)]
        prompts = groupby(own, key=lambda entry: (entry.ref, entry.about))
        return [prose.joined(entry.line for entry in same) for _, same in prompts]
    return [entry.line for entry in own]


def sections(entries: Sequence[Entry]) -> str:
    return "".join(
        f"\n## {heading}\n\n" + "".join(f"- {line}\n" for line in lines)
        for topic, heading in _HEADINGS.items()
        if (lines := lines_of(entries, topic))
    )


def essential(entries: Sequence[Entry]) -> list[Entry]:
    """Without those that only a fresh session needs."""
    return [entry for entry in entries if entry.topic not in (Topic.READ, Topic.REPLY)]


def for_summarizer(entries: Sequence[Entry]) -> str:
    if not (chosen := choose(essential(entries))):
        return ""
    return (
        "Keep the following in the summary. Quote the user's pins, standing instructions and "
        f"decisions word for word and in order, each once. {CLOSING}\n{sections(chosen)}"
    )


def after_compaction(entries: Sequence[Entry]) -> str:
    if not (chosen := choose(essential(entries))):
        return ""
    return (
        "# Handoff\n\nThis is a record from before the conversation was compacted. "
        f"It asks for nothing new.\n{sections(chosen)}"
    )


def reminder(lost: Sequence[Lost]) -> str:
    """For the user to send, on one line."""
    leads = {
        "instruction": "What I said earlier still holds:",
        "task": "These tasks were still open:",
        "file": "These files were being edited:",
    }
    found = ["A reminder, since the compaction left some things out."]
    for kind, lead in leads.items():
        if texts := [f'"{each.text}"' for each in lost if each.kind == kind]:
            found.append(f"{lead} {', '.join(texts)}.")
    return " ".join(found)


def verdict(lost: Sequence[Lost] | None) -> str:
    """One sentence on what a compaction lost."""
    if lost is None:
        return "Its summary cannot be read, so what was lost cannot be known."
    kinds = [each.kind for each in lost]
    said = [f"{number} of your instructions"] if (number := kinds.count("instruction")) else []
    nouns = {"task": "open task", "file": "edited file"}
    named = said + [count(kinds.count(kind), noun) for kind, noun in nouns.items() if kind in kinds]
    if not named:
        return "No instruction, open task or edited file was found missing."
    first = f"{named[0]} {'is' if named[0].startswith('1 ') else 'are'} not in the summary"
    return first + (f", nor {' or '.join(named[1:])}." if named[1:] else ".")
