"""Clues about what the conversation has put in the context."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from brimful.analysis.clues.case import Case, largest, rule, times, total
from brimful.analysis.report.handoff import compact_command
from brimful.formats import basename, count, tokens
from brimful.model.figure import Basis
from brimful.model.item import Item
from brimful.model.part import CHANGES, Action, Kind
from brimful.model.report import Clue
from brimful.redact import HEAD

_STUB = 60  # tokens: "the file is unchanged" is no copy of the file
_BASE64_RUN = 300
_BASE64_MARKS = dict.fromkeys(map(ord, "\n+/…"))
_MUCH_THINKING = 5_000
_SHOWS = re.compile(r"(?:cat|nl|sed -n|git (?:diff|show)) ")
_FILTERED = re.compile(r"(?:^|[|;&] *)(?:head|tail|grep|rg|sed -n) ")


def _alike(items: Iterable[Item], key: Callable[[Item], object]) -> Iterable[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups.values()


def _narrower(case: Case, item: Item) -> dict[str, str]:
    """The action and the prompt that would have made this result smaller."""
    assistant, name = case.words.assistant, basename(item.name)
    if item.spilled:
        action = f"Have {assistant} search saved output, and not read it back."
        paste = "When long output is saved to a file, search that file. Do not read it whole."
    elif item.action is Action.READ and item.ranged:
        action = f"It was read in a range, but a wide one. Have {assistant} search it first."
        paste = f"Search {name} first, then read at most 200 lines around each match."
    elif item.action is Action.READ:
        action = f"Have {assistant} read it in ranges."
        paste = f"Search {name} first, then read only the lines you need."
    elif item.action is Action.SHELL and _SHOWS.match(item.raw_name):
        action = f"Have {assistant} look at files and diffs a part at a time."
        paste = "Start with a search or a summary of the diff, then show only the parts you need."
    elif item.action is Action.SHELL and _FILTERED.search(item.raw_name):
        action = f"The output was filtered, but is still long. Have {assistant} cut it further."
        paste = "Keep command output under 40 lines, and cut long lines short."
    elif item.action is Action.SHELL:
        action = f"Have {assistant} filter the output."
        paste = "Send long output to a file, and show only the errors or the last 40 lines."
    elif item.action is Action.DELEGATE:
        action = "Ask subagents for less."
        paste = "Have subagents report in under 300 words, with the details in a file."
    elif item.action is Action.SEARCH:
        action = f"Have {assistant} narrow the search."
        paste = "Search in one folder or file type at a time, and limit the number of matches."
    else:
        action = f"Have {assistant} ask for less, or leave such calls to a subagent."
        paste = f"Ask {item.tool or 'tools'} for only what you need, or call it from a subagent."
    return {"action": action, "paste": paste}


def _copies(case: Case) -> str:
    return f"Every copy {'is still' if case.status.live else 'stayed'} in the context."


@rule
def oversized_result(case: Case) -> Iterator[Clue]:
    share = (case.status.limit.tokens or 10**9) * case.limits.oversized_percent / 100
    for item in case.results:
        if item.tokens > min(case.limits.oversized_tokens, share):
            yield case.clue(
                item.offset,
                [item],
                title=f"{item.label} returned {item.size} tokens",
                detail="It is sent again with every request until the next compaction."
                if case.status.live
                else "It was sent again with every later request.",
                **_narrower(case, item),
            )


def _repeated_reads(case: Case) -> Iterator[list[Item]]:
    """The same lines of an unchanged file come back as the same text."""
    reads = (
        i for i in case.results if i.action is Action.READ and not i.error and i.tokens > _STUB
    )
    for same in _alike(reads, lambda item: (item.raw_name, item.digest)):
        if len(same) >= max(2, case.limits.repeated_reads):
            yield same


@rule
def repeated_read(case: Case) -> Iterator[Clue]:
    for same in _repeated_reads(case):
        name = basename(same[0].name) if same[0].is_file else f"The {same[0].name}"
        name = f"Part of {name}" if same[0].ranged and same[0].is_file else name
        reminder = f"{name} is in your context and has not changed: do not read it again."
        yield case.clue(
            same[0].offset,
            same,
            title=f"{name} was read {times(len(same))} without changing",
            detail=_copies(case),
            action=f"Point {case.words.assistant} to the copy that it has.",
            paste=reminder if case.can_act else None,
            tokens=total(same[1:]),
        )


def _ran_again_after_a_change(case: Case, same: list[Item]) -> bool:
    """A build or a test has to be run again after an edit, even if it then says the same."""
    between = (i for i in case.results if same[0].index < i.index < same[-1].index)
    return same[0].action is Action.SHELL and any(item.action in CHANGES for item in between)


@rule
def duplicate_result(case: Case) -> Iterator[Clue]:
    told = {same[0].digest for same in _repeated_reads(case)}
    large = [item for item in case.results if item.tokens >= case.limits.duplicate_tokens]
    for same in _alike(large, lambda item: item.digest):
        if len(same) > 1 and same[0].digest not in told:
            labels = {item.label for item in same}
            who = same[0].label if len(labels) == 1 else f"{same[0].label} and other calls"
            advice = {
                "action": f"Have {case.words.assistant} reuse earlier results.",
                "paste": "Before repeating a call, check whether its result is in your context.",
            }
            if _ran_again_after_a_change(case, same):
                advice = _narrower(case, same[0])
            yield case.clue(
                same[0].offset,
                same,
                title=f"{who} gave the same result {times(len(same))}",
                detail=_copies(case),
                tokens=total(same[1:]),
                **advice,
            )


@rule
def stale_evidence(case: Case) -> Iterator[Clue]:
    span = case.limits.stale_requests
    cutoff = len(case.report.steps) - span
    old = [i for i in case.results if i.tokens >= case.limits.stale_tokens and i.first <= cutoff]
    said = case.of(Kind.TOOL_CALL, Kind.PROMPT, Kind.REPLY) if old else []
    since = "\n".join([item.raw_head for item in said if item.first > cutoff])

    def touched(item: Item) -> bool:
        name = basename(item.raw_name) if item.is_file else item.raw_name[:80]
        return bool(name) and name in since

    if stale := [item for item in old if not touched(item)]:
        labels = ", ".join(dict.fromkeys(item.label for item in stale[:5]))
        yield case.clue(
            case.cycle,
            stale,
            title=f"{tokens(total(stale))} tokens are in {count(len(stale), 'old result')}",
            detail=f"Not touched in the last {span} requests: {largest(stale)}.",
            action="Leave these out when you next compact."
            if case.can_act
            else "Leave large results that are needed only once to a subagent.",
            paste=compact_command(case.report, f"No longer needed: {labels}.")
            if case.can_act
            else None,
            severity="low",
            basis=Basis.INFERRED,
        )


def _is_base64(item: Item) -> bool:
    """Its preview is unbroken letters and digits, or was cut short at a word too long to keep."""
    if item.tokens < _BASE64_RUN:
        return False
    if item.raw_head.endswith("…") and len(item.raw_head) < HEAD - _BASE64_RUN:
        return True
    if " " in (end := item.raw_head[-_BASE64_RUN:]):
        return False
    run = end.translate(_BASE64_MARKS)
    mixed = len(item.raw_head) >= _BASE64_RUN and run != run.lower() and run != run.upper()
    return mixed and run.isascii() and run.isalnum() and item.raw_head.count("\n") < 9


@rule
def binary_in_context(case: Case) -> Iterator[Clue]:
    images = case.of(Kind.IMAGE)
    texts = [item for item in case.of(Kind.TOOL_RESULT, Kind.PROMPT) if _is_base64(item)]
    if total(binary := images + texts) >= case.limits.binary_tokens:
        kinds = ((images, "image"), (texts, "base64 block"))
        what = " and ".join(count(len(found), noun) for found, noun in kinds if found)
        paste: str | None
        if total(texts) > total(images):
            action = "Keep binary data in files."
            paste = "Keep binary data in files, and never print it."
        elif 2 * total(image for image in images if image.tool) > total(images):
            action = f"Have {case.words.assistant} view fewer and smaller images."
            paste = "Crop or shrink images before viewing them, and view each only once."
        else:
            action, paste = "Crop screenshots before you paste them.", None
        yield case.clue(
            case.cycle,
            binary,
            title=f"{tokens(total(binary))} tokens are in {what}",
            detail=f"Largest: {largest(binary)}.",
            action=action,
            paste=paste,
        )


@rule
def noisy_bash(case: Case) -> Iterator[Clue]:
    shell = [item for item in case.results if item.action is Action.SHELL]
    noisy = [item for item in shell if item.tokens > case.limits.noisy_tokens]
    if len(noisy) >= case.limits.noisy_results:
        yield case.clue(
            case.cycle,
            noisy,
            title=f"{count(len(noisy), 'shell command')} printed {tokens(total(noisy))} tokens",
            detail=f"Largest: {largest(noisy)}.",
            **_narrower(case, max(noisy, key=lambda item: item.tokens)),
        )


@rule
def thinking_heavy(case: Case) -> Iterator[Clue]:
    thinking, visible = case.of(Kind.THINKING), total(case.of(Kind.REPLY, Kind.TOOL_CALL))
    if total(thinking) > max(case.limits.thinking_ratio * visible, _MUCH_THINKING):
        yield case.clue(
            case.cycle,
            thinking,
            title=f"{tokens(total(thinking))} tokens are thinking",
            detail=f"Visible output is {tokens(visible)}. Thinking is billed, and is kept.",
            action="Lower the effort for routine steps.",
            paste=case.words.less_effort if case.can_act else None,
        )
