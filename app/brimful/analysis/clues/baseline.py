"""Clues about what every request holds before the conversation begins."""

from collections import defaultdict
from collections.abc import Iterator

from brimful.analysis.clues.case import Case, largest, rule, total
from brimful.formats import count, tokens
from brimful.model.extension import Loading
from brimful.model.item import Category, Item
from brimful.model.part import Action, Kind
from brimful.model.report import Clue

_FAIR_CHANCE = 10  # requests before anything is called unused
_OPTIONAL = (Action.TASK, Action.OTHER)  # no session can do without the other built-in tools


@rule
def unused_tools(case: Case) -> Iterator[Clue]:
    if len(case.report.steps) < _FAIR_CHANCE:
        return
    groups: dict[str | None, list[Item]] = defaultdict(list)
    for each in case.report.extensions:
        schemas = [case.report.items[index] for index in each.items]
        large = (each.tokens or 0) >= case.limits.unused_tokens
        optional = each.kind == "tool" and large and all(i.action in _OPTIONAL for i in schemas)
        if each.state is Loading.LOADED and (optional or each.kind == "mcp_tool"):
            groups[each.parent] += schemas
    for server, schemas in groups.items():
        if total(schemas) >= case.limits.unused_tokens:
            unused = count(len(schemas), f"unused {server or 'built-in'} tool")
            # The names go into a shell, and a transcript can hold any.
            names = [i.tool for i in schemas if i.tool and i.tool.replace("-", "_").isidentifier()]
            yield case.clue(
                server or "built-in",
                schemas,
                title=f"{tokens(total(schemas))} tokens go to {unused}",
                detail=f"Loaded with every request and never called: {largest(schemas)}.",
                action=f"Start {case.words.product} without them.",
                paste=f"{case.words.without_tools} {' '.join(names[:20])}",
                time=None,
            )


@rule
def heavy_baseline(case: Case) -> Iterator[Clue]:
    start = case.report.compactions[-1].request if case.report.compactions else 0
    opening = [i for i in case.held if i.first <= start and (i.listed or i.kind is not Kind.SKILL)]
    advice = {
        Category.MEMORY_FILES: (
            "Memory files",
            "Move what is rarely needed into skills or path-scoped rules.",
            case.words.memory,
        ),
        Category.SKILLS: (
            "Skill listings",
            "Remove the skills and plugins you do not use.",
            case.words.plugins,
        ),
        Category.MCP_TOOLS: (
            "MCP servers",
            "Switch off those this project does not need.",
            case.words.servers,
        ),
    }
    for category, (what, action, paste) in advice.items():
        items = [item for item in opening if item.category is category]
        if total(items) >= case.limits.baseline_tokens:
            yield case.clue(
                category,
                items,
                title=f"{what} add {tokens(total(items))} tokens to every session's start",
                detail=f"Largest: {largest(items)}.",
                action=action,
                paste=paste,
                time=None,
            )
