"""The work in hand: the latest request, the files, and the last failure."""

import re
from collections.abc import Iterable, Sequence

from brimful.analysis.handoff import cues, prose
from brimful.analysis.handoff.sayings import clipped
from brimful.analysis.handoff.standing import Standing
from brimful.analysis.handoff.trail import Saying
from brimful.model.handoff import Entry, Topic, Weight
from brimful.model.part import Action, Call, Kind, Part
from brimful.redact import preview

_SCRATCH = (
    r"(?i)^/(private/)?tmp/|^/var/folders/|[/\\](scratchpad|AppData.Local.Temp|\.\w+.plans)[/\\]"
)
_SUBSTANTIAL = 5  # words
_LOOK_BACK = 4  # prompts. After more that are no request, an older one may well be over.
_LONGEST_REQUEST = 500
_MOVED_ON = 3  # commands
_GOES_ON = (
    r"(?i)(?:\W*(?:(?:yes|ok|okay|please)\W+)*|.{1,120} (?:and|then) )"
    r"(?:continue|go on|carry on|keep going|proceed)\W*"
)
_DONE = r"(?i)(?:(?:ok|okay|great|thanks|it|that|this)\W+)*(?:works(?: now)?|lgtm)\s*(?:[.!]|$)"


def _asked(sentences: list[str]) -> str:
    """A prompt, from the sentence that asks for something where there is no room for it all."""
    if len(text := prose.joined(sentences)) > _LONGEST_REQUEST:
        first = next((n for n, each in enumerate(sentences) if cues.is_request(each)), 0)
        if len(" ".join(sentences[: first + 1])) > _LONGEST_REQUEST:
            text = "… " * bool(first) + prose.joined(sentences[first:])
    return clipped(text, _LONGEST_REQUEST)


def _without_rules(sentences: list[str], entries: Sequence[Entry]) -> list[str]:
    """Rules stay in order among the user's words, where a later correction is seen to win."""
    rules = {entry.text for entry in entries if entry.weight is Weight.RULE}
    return [each for each in sentences if each not in rules or cues.is_request(each)] or sentences


def _asks_for_work(sentences: list[str], edits: int) -> bool:
    """The edits that followed show that a short order, or a report of a fault, was meant so."""
    text = " ".join(sentences)
    if cues.only_approves(text):
        return False
    if any(map(cues.is_request, sentences)):
        return cues.length(text) >= _SUBSTANTIAL or (edits > 0 and cues.length(text) > 2)
    if cues.length(text) < _SUBSTANTIAL or not edits or all(map(cues.is_question, sentences)):
        return False
    return any(map(cues.reports_fault, sentences)) or not cues.is_latin(text)


def request(said: Sequence[Saying], standing: Standing) -> Entry | None:
    """The latest prompt that asks for work. None where that cannot be told.

    Questions, remarks and a plain "continue" are passed over. But where one of the first two led
    to edits, as "yes, do both" may, the work has moved on to something that has no name.
    """
    passed = edits = 0
    state = "answered" if said and said[-1].replied else "in progress"
    for saying in reversed(said):
        words, edits = standing.words(saying), edits + saying.edits
        if words.plan and (plan := standing.entries_of(saying)):
            title = clipped(plan[0].text, 200)
            return Entry(Topic.REQUEST, title, ref=saying.ref, about=f"the approved plan, {state}")
        if words.goal:  # it has a topic of its own
            break
        # After a queued prompt, the work is still that of the prompt before it.
        if saying.queued or not words.typed or re.fullmatch(_GOES_ON, words.typed):
            continue
        sentences = [sentence for sentence, _ in prose.sentences(words.typed)]
        if _asks_for_work(sentences, edits):
            if saying is not said[-1]:
                sentences = _without_rules(sentences, words.entries)
            return Entry(Topic.REQUEST, _asked(sentences), ref=saying.ref, about=state)
        passed, state = passed + 1, "the user has said more since"
        if edits or passed >= _LOOK_BACK or re.match(_DONE, words.typed):
            break
    return None


def files(paths: Iterable[str], project: str | None) -> list[str]:
    """Relative to the project, and without scratch files outside it."""
    inside = (f"{project}/", f"{project}\\") if project else ()
    return [
        path[len(project or "") + 1 :] if path.startswith(inside) else path
        for path in dict.fromkeys(paths)
        if path.startswith(inside) or not re.search(_SCRATCH, path)
    ]


def failure(parts: Sequence[Part]) -> Entry | None:
    """The last command among these that failed, unless it or several others have worked since."""
    calls: dict[str | None, Call] = {part.call.id: part.call for part in parts if part.call}
    worked: set[str] = set()
    since = 0  # commands that did more than read
    for part in reversed(parts):
        call = calls.get(part.tool_use_id) if part.kind is Kind.TOOL_RESULT else None
        if call and call.action is Action.SHELL:
            program = " ".join(call.subject.rpartition("&&")[2].split()[:2])
            if not part.error:
                worked.add(program)
                if (since := since + (not call.reads)) >= _MOVED_ON:
                    break
            elif not (part.refused or call.only_looks or program in worked):
                text = f"`{preview(call.subject, 120)}`: {preview(part.text, 240)}"
                return Entry(Topic.FAILURE, text, Weight.WISH)
    return None
