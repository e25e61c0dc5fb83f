"""A session's turns, and one turn unfolded, for people."""

from collections.abc import Iterator, Sequence

from brimful.cli.output import Cell, heading, say, table
from brimful.formats import UNKNOWN, count, dollars, duration, moment
from brimful.model.item import Item, ItemState
from brimful.model.report import CompactionView, Report
from brimful.model.turn import Turn
from brimful.redact import shown
from brimful.services.session import conversation, passages
from brimful.services.session.passages import Form, Passage

_LINES = 12  # of a tool's input or output, unless all are asked for
_STYLES = {Form.INPUT: "cyan", Form.OUTPUT: "dim", Form.ERROR: "red"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}
_NO_PROMPT = "(before the first prompt)"


def _rows(report: Report, turns: Sequence[Turn]) -> Iterator[Sequence[Cell]]:
    for turn in turns:
        gone = (
            turn.prompt is not None and report.items[turn.prompt].state is not ItemState.IN_CONTEXT
        )
        yield (
            str(turn.number),
            moment(turn.time, "%m-%d %H:%M"),
            duration(turn.seconds),
            str(turn.requests),
            conversation.growth_text(turn),
            conversation.cost_text(turn),
            (conversation.prompt_text(report, turn, 100) or _NO_PROMPT, "dim" if gone else ""),
        )
        for view in conversation.compactions_in(report, turn).values():
            yield *[""] * 6, (f"▼ {conversation.compaction_text(view)}", "yellow")


def listing(report: Report, turns: Sequence[Turn]) -> None:
    if not turns:
        say("The session has no turns yet.")
        return
    columns = ">Turn", "Began", ">Took", ">Requests", ">Growth", ">Cost", "*Prompt"
    table(columns, _rows(report, turns))
    total = count(len(report.turns), "turn")
    if len(turns) < len(report.turns):
        total = f"The last {len(turns):,} of {total} (--limit 0 shows all)"
    cost = f"{dollars(report.cost.usd)} in all, with subagents"
    say(("\n" + f"{total}. {cost}. --turn N unfolds one.", "dim"))


def _passage(passage: Passage, full: bool) -> None:
    if passage.file:
        say(("  " + passage.file, "dim"))
    lines = ["[Image]"] if passage.form is Form.IMAGE else passage.text.split("\n")
    whole = full or passage.form in (Form.TEXT, Form.PROSE)
    for line in lines if whole else lines[:_LINES]:
        is_diff = passage.form is Form.DIFF
        style = _DIFF_STYLES.get(line[:1], "") if is_diff else _STYLES.get(passage.form, "")
        say("  ", (line, style))
    if not whole and len(lines) > _LINES:
        say((f"  … {count(len(lines) - _LINES, 'more line')} (--full shows them)", "dim"))


def _entry(report: Report, title: str, items: Sequence[Item], full: bool) -> None:
    state = items[0].state
    note = "" if state is ItemState.IN_CONTEXT else f"  ({state.label.lower()})"
    say("\n", (title, "bold"), (note, "dim"))
    for passage in passages.read(report.status, items):
        _passage(passage, full)


def _compaction(view: CompactionView) -> None:
    say("\n", (f"▼ {conversation.compaction_text(view)}", "yellow"))


def unfolded(report: Report, turn: Turn, full: bool) -> None:
    facts = (
        moment(turn.time),
        duration(turn.seconds),
        count(turn.requests, "request"),
        conversation.growth_text(turn),
        conversation.cost_text(turn),
    )
    heading(f"Turn {turn.number} · " + " · ".join(fact for fact in facts if fact != UNKNOWN))
    if prompt := conversation.prompt_items(report, turn):
        _entry(report, "You", prompt, full)
    cuts = conversation.compactions_in(report, turn)
    said = {item.index for item in conversation.spoken(report.items[turn.start : turn.stop])}
    agents = {agent.call: agent for agent in report.subagents}
    for index in sorted(said.difference(item.index for item in prompt) | cuts.keys()):
        if index in cuts:
            _compaction(cuts[index])
        if index in said:
            item = report.items[index]
            items = [item, *conversation.answers(report.items, item)]
            _entry(report, conversation.heading(item)[0], items, full)
            if agent := agents.get(index):
                say((f"  Its own turns: --agent {shown(agent.id)}", "dim"))
