"""Reads the user's own words out of the rows that a trail has bookmarked."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct

from brimful.analysis.handoff import cues
from brimful.analysis.handoff.trail import Saying
from brimful.formats import basename
from brimful.model.handoff import Entry, Topic
from brimful.model.part import Call, Decision, Kind, Part
from brimful.redact import preview, redact

PartsAt = Callable[[Iterable[int]], Iterator[list[Part]]]
_LONGEST = 600  # characters of an answer, a reason or a goal


class Said(Struct):
    """What one row says."""

    entries: list[Entry] = []
    plan: str = ""  # one that the user approved. It is long, so it is split only when needed.
    typed: str = ""  # a prompt, redacted, where it is neither a plan nor a goal
    goal: str | None = None  # empty once the goal is met or cleared


def clipped(text: str, width: int) -> str:
    """Redacted text on one line."""
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def _own(text: str) -> str:
    return clipped(redact(text), _LONGEST)


def plan_entries(text: str, ref: int) -> list[Entry]:
    return [Entry(Topic.PLAN, s, weight, ref) for s, weight in cues.weighed_plan(redact(text))]


def _decided(decision: Decision, call: Call, ref: int) -> Iterator[Entry]:
    """Any tool can print the client's wording, so the call must be one that the user answers."""
    if decision.refusal:
        refused = f"{call.tool} {preview(basename(call.file) or call.subject, 60)}".strip()
        reason = _own(decision.refusal)
        yield Entry(Topic.SAID, reason, cues.weigh_refusal(reason), ref, f"Refusing {refused}")
    for (question, answer), asked in zip(decision.answers, call.questions, strict=False):
        if answer:
            yield Entry(Topic.SAID, _own(answer), ref=ref, about=_question(question or asked))


def _question(text: str) -> str:
    line = " ".join(redact(text).split())
    return line if len(line) <= 200 else f"{line[:80]}… {line[-115:]}"  # it ends with its point


def read(saying: Saying, parts: Sequence[Part], parts_at: PartsAt) -> Said:
    words, ref = Said(), saying.ref
    for part in parts:
        decision = part.decision
        if part.kind is Kind.TOOL_RESULT and decision:
            calls = (p.call for row in parts_at(reversed(saying.calls)) for p in row if p.call)
            if call := next((call for call in calls if call.id == part.tool_use_id), None):
                words.entries += _decided(decision, call, ref)
                if decision.plan is not None and call.plan is not None:
                    words.plan = decision.plan or call.plan
        elif decision and decision.plan:
            words.plan = decision.plan
        elif decision and decision.goal is not None:
            words.goal = _own(decision.goal)
        elif part.kind is Kind.PROMPT and part.words:
            words.typed = f"{words.typed}\n\n{redact(part.words)}".strip()
    for sentence, weight in cues.weighed(words.typed):
        words.entries.append(Entry(Topic.SAID, sentence, weight, ref))
    return words
