"""Clues about what every request holds before the conversation begins."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from brimful.analysis.clues.case import Case, command, largest, rule, total
from brimful.formats import count, tokens
from brimful.model.extension import Extension, Loading
from brimful.model.item import Category, Item
from brimful.model.part import Action, Kind
from brimful.model.report import Clue

_FAIR_CHANCE = 10  # requests before anything is called unused
_OPTIONAL = (Action.TASK, Action.OTHER)  # no session can do without the other built-in tools
_PARTS = {"agent": "agent", "skill": "skill", "mcp_server": "MCP server"}  # of a plugin
_GOOD_PART = 0.2


def _never(case: Case, verb: str) -> str:
    """A subagent's calls are not in this thread's inventory."""
    return f"never {verb} {'by this thread' if case.report.subagents else 'in this session'}"


def _items(case: Case, extensions: Iterable[Extension]) -> list[Item]:
    return [case.report.items[index] for each in extensions for index in each.items]


def _unused_of_plugin(case: Case, plugin: Extension) -> Iterator[Clue]:
    report, words, own = case.report, case.words, set(plugin.items)
    members = [e for e in report.extensions if e.kind in _PARTS and own.intersection(e.items)]
    # What subagents started counts as used, too.
    started = {agent.type for agent in report.subagents}
    started |= {skill for agent in report.subagents for skill in agent.status.active_skills}
    # A plugin's skill can also be started without the plugin's name.
    short = {each.name for each in report.extensions if each.kind == "skill" and each.uses}
    started |= {each.name for each in members if each.name.rpartition(":")[2] in short}
    unused = [e for e in members if e.state is Loading.LOADED and e.name not in started]
    if plugin.state is Loading.LOADED and not any(e.name in started for e in members):
        action = f"Turn off the plugin {plugin.name} where you do not need it."
        paste = words.plugins
    else:  # its agents are the only part that can be turned off one by one
        unused = [each for each in unused if each.kind == "agent"]
        action, paste = f"You use other parts of {plugin.name}, so hide only these agents.", ""
        action += f" Add {words.without_agent} for each." if words.without_agent else ""
    items = _items(case, unused)
    if unused and total(items) >= case.limits.unused_tokens:
        kinds = Counter(each.kind for each in unused)
        what = " and ".join(count(n, f"unused {_PARTS[kind]}") for kind, n in kinds.most_common())
        yield case.clue(
            f"plugin:{plugin.name}",
            items,
            title=f"The plugin {plugin.name} adds {tokens(total(items))} tokens to every request",
            detail=f"It has {what}, {_never(case, 'started')}. Largest: {largest(items)}.",
            action=action,
            paste=command(paste),
            time=None,
        )


def _unused_schemas(case: Case, told: set[int]) -> Iterator[Clue]:
    groups: dict[str | None, list[Item]] = defaultdict(list)
    for each in case.report.extensions:
        schemas = _items(case, [each]) if each.kind in ("tool", "mcp_tool") else []
        large = (each.tokens or 0) >= case.limits.unused_tokens
        optional = each.kind == "tool" and large and all(i.action in _OPTIONAL for i in schemas)
        if each.state is Loading.LOADED and (optional or each.kind == "mcp_tool"):
            groups[each.parent] += [item for item in schemas if item.index not in told]
    used = {e.name for e in case.report.extensions if e.kind == "mcp_server" and e.uses}
    for server, schemas in groups.items():
        if schemas and total(schemas) >= case.limits.unused_tokens:
            unused = count(len(schemas), f"unused {server or 'built-in'} tool")
            # The names go into a shell, and a transcript can hold any.
            names = [i.tool for i in schemas if i.tool and i.tool.replace("-", "_").isidentifier()]
            action = f"Start {case.words.product} without them."
            paste = case.words.without_tools and f"{case.words.without_tools} {' '.join(names)}"
            if server and server not in used:
                action = f"Turn off the server {server} where you do not need it."
                paste = command(case.words.servers) or ""
            yield case.clue(
                server or "built-in",
                schemas,
                title=f"{tokens(total(schemas))} tokens go to {unused}",
                detail=f"Loaded with every request and {_never(case, 'called')}: "
                f"{largest(schemas)}.",
                action=action,
                paste=paste or None,
                time=None,
            )


@rule
def unused_tools(case: Case) -> Iterator[Clue]:
    """Tools, and the plugins that bring tools, skills and agents."""
    if len(case.report.steps) < _FAIR_CHANCE:
        return
    told: set[int] = set()
    for each in case.report.extensions:
        if each.kind == "plugin" and (each.tokens or 0) >= case.limits.unused_tokens:
            for clue in _unused_of_plugin(case, each):
                told.update(clue.evidence)
                yield clue
    yield from _unused_schemas(case, told)


def _largest_plugin(case: Case, items: list[Item]) -> tuple[str, int] | None:
    """The plugin that has most of these items' tokens, if that is a good part of them."""
    sizes = {item.index: item.tokens for item in items}
    plugins = (each for each in case.report.extensions if each.kind == "plugin")
    shares = [(each.name, sum(sizes.get(i, 0) for i in set(each.items))) for each in plugins]
    top = max(shares, key=lambda share: share[1], default=None)
    return top if top and top[1] >= _GOOD_PART * total(items) else None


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
        Category.AGENTS: ("Agent listings", "Remove the agents you do not use.", None),
        Category.MCP_TOOLS: (
            "MCP servers",
            "Switch off those this project does not need.",
            case.words.servers,
        ),
    }
    for category, (what, action, paste) in advice.items():
        items = [item for item in opening if item.category is category]
        if total(items) >= case.limits.baseline_tokens:
            detail = f"Largest: {largest(items)}."
            if items and (plugin := _largest_plugin(case, items)):
                detail = f"The plugin {plugin[0]} has {tokens(plugin[1])} of them. {detail}"
                action = f"Turn off the plugin {plugin[0]} where you do not need it."
                paste = case.words.plugins
            yield case.clue(
                category,
                items,
                title=f"{what} add {tokens(total(items))} tokens to every request",
                detail=detail,
                action=action,
                paste=command(paste),
                time=None,
            )
