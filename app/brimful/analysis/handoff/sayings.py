"""Reads the user's own words out of the rows that a trail has bookmarked."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct

from brimful.analysis.handoff import cues
from brimful.analysis.handoff.trail import Saying
from brimful.model.handoff import Entry, Topic, Weight
from brimful.model.part import Call, Decision, Kind, Part
from brimful.redact import preview, redact

PartsAt = Callable[[Iterable[int]], Iterator[list[Part]]]
_LONGEST = 600  # characters of an answer, a reason or a goal


class Words(Struct):
    """What one row says."""

    entries: list[Entry] = []
    typed: str = ""  # a prompt, redacted, where it is neither a plan nor a goal
    goal: str | None = None  # empty once the goal is met or cleared


def clipped(text: str, width: int) -> str:
    """Redacted text on one line."""
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def _own(text: str) -> str:
    return clipped(redact(text), _LONGEST)


def _plan(text: str, ref: int) -> list[Entry]:
    return [Entry(Topic.PLAN, s, weight, ref) for s, weight in cues.weighed_plan(redact(text))]


def _decided(decision: Decision, call: Call, ref: int) -> Iterator[Entry]:
    """Any tool can print the client's wording, so the call must be one that the user answers."""
    if decision.refusal:
        refused = f"{call.tool} {preview(call.subject, 60)}".strip()
        reason = _own(decision.refusal)
        yield Entry(Topic.SAID, reason, cues.weigh_refusal(reason), ref, f"Refusing {refused}")
    elif decision.plan is not None and call.plan is not None:
        yield from _plan(decision.plan or call.plan, ref)
    for (question, answer), asked in zip(decision.answers, call.questions, strict=False):
        if answer:
            yield Entry(Topic.SAID, _own(answer), ref=ref, about=_question(question or asked))


def _question(text: str) -> str:
    line = " ".join(redact(text).split())
    return line if len(line) <= 200 else f"{line[:80]}… {line[-115:]}"  # it ends with its point


def read(saying: Saying, parts: Sequence[Part], parts_at: PartsAt) -> Words:
    words, ref = Words(), saying.ref
    for part in parts:
        decision = part.decision
        if part.kind is Kind.TOOL_RESULT and decision:
            calls = (p.call for row in parts_at(reversed(saying.calls)) for p in row if p.call)
            if call := next((call for call in calls if call.id == part.tool_use_id), None):
                words.entries += _decided(decision, call, ref)
        elif decision and decision.plan:
            words.entries += _plan(decision.plan, ref)
        elif decision and decision.goal is not None:
            words.goal = _own(decision.goal)
        elif part.kind is Kind.PROMPT and part.words:
            words.typed = f"{words.typed}\n\n{redact(part.words)}".strip()
    for sentence, weight in cues.weighed(words.typed):
        words.entries.append(Entry(Topic.SAID, sentence, weight, ref))
    return words


def standing(said: Sequence[Words]) -> list[Entry]:
    """All that was said, in order. What was said twice stands where it was said last."""
    plans = [
        n for n, words in enumerate(said) if words.entries and words.entries[0].topic is Topic.PLAN
    ]
    found: dict[str, Entry] = {}
    for number, words in enumerate(said):
        for entry in words.entries:
            if entry.topic is Topic.PLAN and number != plans[-1]:  # its steps are done or dropped
                if entry.weight is Weight.REMARK:
                    continue
                entry = Entry(entry.topic, entry.text, Weight(entry.weight - 1), entry.ref)
            found.pop(key := entry.line, None)
            found[key] = entry
    goal = next((words.goal for words in reversed(said) if words.goal is not None), None)
    return [*([Entry(Topic.GOAL, goal)] if goal else []), *found.values()]
