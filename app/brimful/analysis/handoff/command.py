"""Words a handoff as a /compact command, short enough for the client to take it as one."""

from collections.abc import Sequence

from msgspec.structs import replace

from brimful.analysis.handoff.sayings import clipped
from brimful.analysis.handoff.text import CLOSING, QUOTED, essential, lines_of
from brimful.model.handoff import Entry, Topic, Weight
from brimful.model.words import Words

_LONGEST = 3_000  # characters, where the client sets no limit. The user reads it through.
_LONGEST_REQUEST = 200
_BEFORE_COMMAND = "This is for the next compaction, and needs no work now."
_NAMES = {
    Topic.PIN: "these pins",
    Topic.GOAL: "the goal",
    Topic.SAID: "my words (later ones win)",
    Topic.PLAN: "from the plan",
    Topic.REQUEST: "the latest request",
    Topic.TASK: "open tasks",
    Topic.EDITED: "the edits to",
    Topic.FAILURE: "the last failure",
}
_FIRST_TO_LAST = (
    Topic.PIN, Topic.GOAL, Topic.REQUEST, Topic.SAID, Topic.TASK, Topic.FAILURE, Topic.EDITED,
    Topic.PLAN,
)  # fmt: skip


def offered(entries: Sequence[Entry]) -> list[Entry]:
    """Those that a command can name."""
    return [
        replace(each, text=clipped(each.text, _LONGEST_REQUEST))
        if each.topic is Topic.REQUEST
        else each
        for each in essential(entries)
    ]


def _length(line: str) -> int:
    return len(line.encode("utf-16-le", "replace")) // 2  # as a client in JavaScript counts


def command(words: Words, entries: Sequence[Entry], ending: str = CLOSING) -> str:
    """One line, so that pasting it never sends half of it.

    Where the client's command takes no text, this is a message to send before it.
    """
    named = [words.compact if words.compact_takes_text else _BEFORE_COMMAND]
    for topic, what in _NAMES.items():
        if lines := lines_of(entries, topic):
            text = " ".join(f'"{each}"' for each in lines) if topic in QUOTED else "; ".join(lines)
            named.append(f"Keep {what}: {text.rstrip('.')}.")
    return " ".join([*named, ending])


def ticked(words: Words, entries: Sequence[Entry], ending: str = CLOSING) -> list[Entry]:
    """Those that a command names unless the user says otherwise: the pins, and what else fits."""
    wanted = [entry for entry in offered(entries) if entry.weight > Weight.REMARK]

    opening = next((entry.ref for entry in entries if entry.topic is Topic.SAID), None)

    def rank(number: int) -> tuple[int, ...]:
        entry = wanted[number]
        is_wish = entry.topic in QUOTED and entry.weight is Weight.WISH
        later = entry.ref != opening  # the first prompt sets the terms of the session
        return is_wish, _FIRST_TO_LAST.index(entry.topic), later, bool(entry.about), -entry.ref

    longest, chosen = words.longest_command or _LONGEST, list[int]()
    left = longest
    for number in sorted(range(len(wanted)), key=rank):
        is_pin = wanted[number].topic is Topic.PIN
        if is_pin or len(wanted[number].line) < left:
            more = sorted([*chosen, number])
            length = _length(command(words, [wanted[each] for each in more], ending))
            if is_pin or length <= longest:
                chosen, left = more, longest - length
    return [wanted[number] for number in chosen]


def too_long(words: Words, line: str) -> str | None:
    """What to do with a command that the client would take for a prompt if pasted whole."""
    longest = words.longest_command
    if longest and _length(line) > longest and line.startswith(f"{words.compact} "):
        return (
            f"{words.product} takes a paste of over {longest} characters for a prompt. "
            f"Type {words.compact} and a space, and paste the rest."
        )
    return None
