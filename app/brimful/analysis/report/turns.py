"""Divides a thread into turns, and gives each dollar of its bill to one of them."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from msgspec.structs import replace

from brimful.analysis.context.evidence import Evidence
from brimful.analysis.cost.bill import Bill, dollars
from brimful.model.figure import Basis
from brimful.model.part import Kind
from brimful.model.report import Subagent
from brimful.model.request import Request
from brimful.model.turn import Turn, turn_of

_WORK = frozenset({Kind.REPLY, Kind.THINKING, Kind.TOOL_CALL, Kind.TOOL_RESULT})


class Turns:
    """Only the last turn can still grow, so the earlier ones are measured once."""

    def __init__(self, evidence: Evidence, session_id: str) -> None:
        self._evidence, self._session_id = evidence, session_id
        self._prices: dict[int, list[float | None]] = {}  # of the requests that each turn made
        self._others: dict[str, tuple[Request, float | None]] = {}  # those that no turn made
        self._journal_read = 0
        self._openings: list[int] = []  # the first item of each row that the user typed
        self._scanned = 0
        self._turns: list[Turn] = []
        self._made_in: dict[str, int] = {}  # the position of each request's turn, by its key

    def turns(self, bill: Bill, subagents: Sequence[Subagent]) -> tuple[Turn, ...]:
        self._find_openings()
        items, openings = self._evidence.items, self._openings
        if not (items or bill.requests):
            return ()
        # What the client loads before the first prompt belongs to the first turn, unless the
        # model was at work by then, as in a file that begins in mid-conversation.
        prompted = openings and not items[openings[0]].first
        begun: list[int | None] = [*openings] if prompted else [None, *openings]
        if self._turns and self._turns[0].growth is None:  # no request had given a count yet
            self._turns.clear()
        del self._turns[-1:]
        for position in range(len(self._turns), len(begun)):
            following = begun[position + 1] if position + 1 < len(begun) else None
            self._turns.append(self._measure(position, begun[position], following))
        self._charge(bill, subagents)
        return tuple(self._turns)

    def _find_openings(self) -> None:
        items, openings = self._evidence.items, self._openings
        typed, prompt = self._evidence.prompt_refs, Kind.PROMPT
        for item in items[self._scanned :]:
            # A prompt may be an image alone. One that was queued arrives as an injected row.
            by_user = item.kind is prompt or item.offset in typed
            if by_user and not (openings and items[openings[-1]].offset == item.offset):
                openings.append(item.index)
        self._scanned = len(items)

    def _prompt_in(self, opening: int, stop: int) -> int:
        """The user's own text among a row's parts, or else its last part, such as an image."""
        items, index = self._evidence.items, opening
        while items[index].kind is not Kind.PROMPT:
            if index + 1 == stop or items[index + 1].offset != items[opening].offset:
                break
            index += 1
        return index

    def _measure(self, position: int, opening: int | None, following: int | None) -> Turn:
        items, requests = self._evidence.items, self._evidence.thread.requests
        start = (opening or 0) if position else 0
        stop = len(items) if following is None else following
        first = items[start].first if position else 0
        own = requests[first : None if following is None else items[following].first]
        prompt = None if opening is None else items[self._prompt_in(opening, stop)]
        growth = 0
        self._prices.pop(position, None)
        for request in own:
            self._prices.pop(self._made_in.get(request.key, position), None)
            self._others.pop(request.key, None)
            self._made_in[request.key] = position
            before = requests[request.previous].total if request.previous >= 0 else request.context
            growth += request.total - before
        # A cycle's first request has none to be compared with, so its prompt's size is estimated.
        estimated = prompt.tokens if prompt and own and own[0].previous < 0 else 0
        time = prompt.time if prompt else own[0].time if own else None
        latest_first = (items[index] for index in reversed(range(start, stop)))
        end = next((item.time for item in latest_first if item.kind in _WORK), None)
        return Turn(
            number=position + 1,
            prompt=prompt.index if prompt else None,
            start=start,
            stop=stop,
            time=time,
            seconds=end - time if time and end and end >= time else None,
            first_request=first,
            requests=len(own),
            growth=growth + estimated if requests else None,
            basis=Basis.ESTIMATED if estimated else Basis.OBSERVED,
            context=own[-1].total if own else None,
            model=own[-1].model if own else None,
        )

    def _starters(self, subagents: Sequence[Subagent]) -> dict[str, int]:
        """The position of the turn that started each subagent, or the subagent above it."""
        found: dict[str, int] = {}
        for agent in subagents:  # oldest first, so a parent comes before its children
            if agent.call is not None:
                found[agent.id] = turn_of(self._turns, agent.call).number - 1
            elif agent.parent in found:
                found[agent.id] = found[agent.parent]
        return found

    def _counted(self, bill: Bill, key: str) -> Request | None:
        """None for a request that counts under another session, or was withdrawn."""
        request = bill.requests.get(key)
        return request if request and request.session == self._session_id else None

    def _price_changes(self, bill: Bill) -> None:
        """Price again only what has changed, so that an append costs little in a long session."""
        for key in bill.journal[self._journal_read :]:
            self._others.pop(key, None)
            if key in self._made_in:
                self._prices.pop(self._made_in[key], None)
            elif request := self._counted(bill, key):
                self._others[key] = request, bill.prices.usd(request)
        self._journal_read, requests = len(bill.journal), self._evidence.thread.requests
        for position, turn in enumerate(self._turns):
            if position not in self._prices:
                own = requests[turn.first_request : turn.first_request + turn.requests]
                keys = {each.key for each in own if self._made_in.get(each.key) == position}
                counted = filter(None, (self._counted(bill, key) for key in keys))
                self._prices[position] = [bill.prices.usd(request) for request in counted]

    def _charge(self, bill: Bill, subagents: Sequence[Subagent]) -> None:
        """A request that no turn made or delegated, such as a compaction's, goes by its time."""
        self._price_changes(bill)
        turns, starters = self._turns, self._starters(subagents)
        times = list(accumulate((turn.time or 0 for turn in turns), max))
        others: dict[int, list[float | None]] = {}
        for request, usd in self._others.values():
            if (position := starters.get(request.agent)) is None:
                position = max(0, bisect_right(times, request.time or times[-1]) - 1)
            others.setdefault(position, []).append(usd)
        for position, turn in enumerate(turns):
            prices = self._prices[position] + others.get(position, [])
            missing = prices.count(None)
            usd = dollars([each for each in prices if each is not None]) if prices else 0.0
            inherited = bool(turn.requests and not prices)
            if (usd, missing, inherited) != (turn.usd, turn.unpriced_requests, turn.inherited):
                turns[position] = replace(
                    turn, usd=usd, unpriced_requests=missing, inherited=inherited
                )
