"""Proposes to turn off what is loaded and not used, and to turn tool search on."""

from collections import Counter, defaultdict

from msgspec.structs import replace

from brimful import formats
from brimful.analysis.savings import standing
from brimful.analysis.savings.stack import Slices, Stack
from brimful.analysis.savings.standing import Portion
from brimful.analysis.savings.timeline import Timeline
from brimful.model.levers import Removal, Uses
from brimful.model.loadout import Key, Loadout, Stretch
from brimful.model.saving import Saving, Switch
from brimful.redact import shown
from brimful.services.savings.material import Site

# Nothing is called unused until it has been loaded in this many sessions and requests.
_SESSIONS, _REQUESTS = 3, 20
_LEAST_TOKENS = 150  # of every request. Less is not worth a line in a settings file.
_NAMED = 8
_SEARCH = "tool search"


class Unused:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._mains = [each for each in site.mains if each.session in site.loadouts]
        self._latest: dict[str, Timeline] = {}  # each project's last session that lists anything
        self._sizes: dict[str, dict[Key, int]] = {}  # of what that session loaded

    def _sizes_of(self, timeline: Timeline) -> dict[Key, int]:
        return {
            (kind, name): tokens
            for stretch, _, _ in standing.spans(timeline, self._site.loadouts[timeline.session])
            for kind, names in stretch.items.items()
            for name, tokens in names.items()
        }

    def _seldom_loaded(self, keys: set[Key]) -> Slices[set[Key]]:
        """Those of the keys that too few sessions or requests have loaded."""
        sessions, requests = Counter[Key](), Counter[Key]()
        doubtful: dict[str, set[str]] = defaultdict(set)
        for kind, name in keys:
            doubtful[kind].add(name)
        listing = [
            each for each in self._mains if self._site.loadouts[each.session].stretches.get("")
        ]
        for number, timeline in enumerate(reversed(listing)):
            held = set()
            for stretch, _, count in standing.spans(
                timeline, self._site.loadouts[timeline.session]
            ):
                for kind, names in stretch.items.items():
                    for name in doubtful[kind].intersection(names):
                        held.add((kind, name))
                        requests[kind, name] += count
            for key in held:
                sessions[key] += 1
                if sessions[key] >= _SESSIONS and requests[key] >= _REQUESTS:
                    doubtful[key[0]].remove(key[1])
            if number % 50 == 49:
                yield
        return {(kind, name) for kind, names in doubtful.items() for name in names}

    def _usage(self) -> Slices[Uses]:
        site, folders = self._site, defaultdict(set)
        for timeline in reversed(self._mains):
            folders[project := site.project_of(timeline)].add(site.folder_of(timeline))
            if project not in self._sizes and (sizes := self._sizes_of(timeline)):
                self._latest[project], self._sizes[project] = timeline, sizes
        newest = next(iter(self._sizes.values()), {})
        seldom = yield from self._seldom_loaded(set().union(*self._sizes.values()))
        loaded: dict[Key, set[str]] = defaultdict(set)
        for project, sizes in self._sizes.items():
            for key in sizes:
                if key not in seldom:
                    loaded[key] |= folders[project]
        read = site.sessions.keys() & site.loadouts.keys()
        return Uses(dict(loaded), newest, {key for id in read for key in site.loadouts[id].used})

    def _is_large(self, removal: Removal) -> bool:
        sizes = (sum(each.get(key, 0) for key in removal.items) for each in self._sizes.values())
        return max(sizes, default=0) >= _LEAST_TOKENS

    def _search_switch(self) -> tuple[set[str], Switch | None]:
        """The projects that run without tool search, and what turns it on for them."""
        site = self._site
        off = {
            project: timeline
            for project, timeline in self._latest.items()
            if site.loadouts[timeline.session].searches_tools is False
        }
        if not off:
            return set(), None
        last = max(off.values(), key=lambda each: site.sessions[each.session].started or 0)
        scope = site.scope(each for each in self._mains if site.project_of(each) in off)
        version = site.sessions[last.session].client_version
        switch = site.levers.search_tools(scope, last.names[last.first_model], version)
        return set(off) if switch else set(), switch

    def propose(self, stack: Stack) -> Slices[list[Saving]]:
        site, levers = self._site, self._site.levers
        usage = yield from self._usage()
        removals = {}
        for found in levers.removals(site.scope(self._mains), usage) if usage.loaded else ():
            if found and self._is_large(found):
                removals[f"{found.kind} {found.name}"] = found
            yield
        owners = {key: group for group, each in removals.items() for key in each.items}
        searchless, search_switch = self._search_switch()
        yield

        removed: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)  # each project's groups
        for project, sizes in self._sizes.items():
            for kind, name in sizes:
                if group := owners.get((kind, name)):
                    removed[project].setdefault(kind, {})[name] = group

        def sorter(thread: Timeline, own: Loadout, now: Stretch) -> standing.Groups:
            groups = dict(removed[project := site.project_of(thread)])
            if "skill" in groups and levers.refills(now, thread.first_model):
                del groups["skill"]
            if project in searchless and own.searches_tools is False:
                for kind, names in now.items.items():
                    unused = (name for name in names if (kind, name) not in own.used)
                    deferred = {name: _SEARCH for name in unused if levers.deferrable((kind, name))}
                    groups[kind] = deferred | groups.get(kind, {})
            return groups

        if not (removals or searchless):
            return []
        trial, shares = yield from standing.without(
            stack, site.timelines, site.loadouts, sorter, {_SEARCH: levers.search_tokens}
        )
        stack.keep(trial)
        savings = [
            self._removal(removals[group], share)
            for group, share in shares.items()
            if group in removals
            and len(share.sessions) >= _SESSIONS
            and share.tokens_per_request >= _LEAST_TOKENS
        ]
        if search_switch and _SEARCH in shares:
            savings.append(self._search(search_switch, shares[_SEARCH]))
        return savings

    def _saving(self, removal: Removal, share: Portion, title: str, detail: str) -> Saving:
        site = self._site
        check = site.check(each for each in self._mains if each.session in share.sessions)
        return Saving(
            id=site.id_for(removal.kind, removal.name),
            kind=removal.kind,
            name=removal.name,
            title=title,
            usd=max(0.0, share.usd),
            usd_alone=max(0.0, share.usd),
            share=0,
            tokens_per_request=share.tokens_per_request,
            detail=detail,
            source=shown(removal.source) or "",
            sessions=len(share.sessions),
            switch=removal.switch,
            check=replace(check, items=removal.items),
        )

    def _removal(self, removal: Removal, share: Portion) -> Saving:
        detail = (
            f"{formats.tokens(share.tokens_per_request, True)} tokens of every request, and never "
            f"used in the {formats.count(len(share.sessions), 'session')} that loaded it."
        )
        names = [name for kind, name in removal.items if kind != "mcp_tool"]
        if len(names) > 1 and removal.kind != "plugin":
            more = f" and {len(names) - _NAMED} more" if names[_NAMED:] else ""
            detail += f" They are {', '.join(names[:_NAMED])}{more}."
        return self._saving(removal, share, f"Turn off {removal.label}", detail)

    def _search(self, switch: Switch, share: Portion) -> Saving:
        detail = (
            f"Without it, every request holds {formats.tokens(share.tokens_per_request, True)} "
            "tokens of schemas for tools that its session never calls."
        )
        removal = Removal(
            kind="tool_search", name="tool search", label="", items=(), source="", switch=switch
        )
        return self._saving(removal, share, "Turn tool search on", detail)
