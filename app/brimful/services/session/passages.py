"""Items as a person reads them: prose, code, diffs and images, all redacted."""

from collections.abc import Iterator, Sequence
from difflib import unified_diff
from enum import StrEnum

from msgspec import Struct

from brimful.analysis.context.estimator import image_bytes
from brimful.model.item import Item
from brimful.model.part import Action, Call, Edit, Kind, Part
from brimful.model.status import Status
from brimful.redact import redact, shown
from brimful.services.session.fulltext import parts_of

_MOST_COMPARED = 1_000  # lines. Comparing more could hold up the worker.
_MARKS = {"pending": "☐", "in_progress": "▶"}


class Form(StrEnum):
    TEXT = "text"  # as it was typed
    PROSE = "prose"  # by the model, which writes Markdown
    INPUT = "input"
    OUTPUT = "output"
    ERROR = "error"
    DIFF = "diff"
    IMAGE = "image"


class Passage(Struct, frozen=True):
    form: Form
    text: str = ""
    file: str | None = None  # that a diff changes
    image: bytes | None = None


def _diff(edit: Edit) -> str:
    if edit.diff:
        return redact(edit.diff).removeprefix("@@\n").rstrip("\n")
    # Each side is redacted whole, since a diff can part a secret from the name that gives it away.
    old, new = redact(edit.old).splitlines(), redact(edit.new).splitlines()
    if old == new:
        return "\n".join(f" {line}" for line in new)
    if len(old) + len(new) > _MOST_COMPARED:
        return "\n".join([f"-{line}" for line in old] + [f"+{line}" for line in new])
    # The numbers in a hunk's heading would count from the start of the edit, not of the file.
    lines = list(unified_diff(old, new, lineterm=""))[3:]
    return "\n".join("@@" if line.startswith("@@") else line for line in lines)


def _call(call: Call, arguments: str) -> Iterator[Passage]:
    if call.edits:
        file = None
        for edit in call.edits:
            yield Passage(Form.DIFF, _diff(edit), shown(edit.file) if edit.file != file else None)
            file = edit.file
    elif call.replaces_tasks:
        lines = (f"{_MARKS.get(task.status or '', '☑')} {task.text}" for task in call.tasks)
        yield Passage(Form.TEXT, redact("\n".join(lines)))
    elif call.action is Action.SHELL and call.subject:
        yield Passage(Form.INPUT, f"$ {redact(call.subject)}")
    elif arguments:
        yield Passage(Form.INPUT, redact(arguments))


def _form(item: Item) -> Form:
    if item.error:
        return Form.ERROR
    if item.kind is Kind.PROMPT:
        return Form.TEXT
    by_model = item.kind in (Kind.REPLY, Kind.THINKING, Kind.SUMMARY)
    return Form.PROSE if by_model or item.action is Action.DELEGATE else Form.OUTPUT


def _passages(item: Item, part: Part) -> Iterator[Passage]:
    if part.call:
        yield from _call(part.call, part.text)
    elif part.kind is Kind.IMAGE:
        yield Passage(Form.IMAGE, image=image_bytes(part.image or ""))
    elif text := redact(part.text if part.readable is None else part.readable).strip("\n"):
        yield Passage(_form(item), text)


def read(status: Status, items: Sequence[Item]) -> list[Passage]:
    """Reads the transcript, so the window calls it on the worker."""
    pairs = zip(items, parts_of(status, items), strict=True)
    return [passage for item, part in pairs for passage in _passages(item, part)]


def text_of(status: Status, items: Sequence[Item]) -> str:
    return "\n\n".join(passage.text for passage in read(status, items) if passage.text)
