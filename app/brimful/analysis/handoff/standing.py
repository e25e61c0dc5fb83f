"""Picks, from all that the user said, the sentences that a handoff could have room for."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum

from msgspec import Struct

from brimful.analysis.handoff import sayings
from brimful.analysis.handoff.sayings import PartsAt, Said
from brimful.analysis.handoff.trail import Saying
from brimful.model.handoff import Entry, Topic, Weight

_ENOUGH = 10_000  # characters. No handoff holds more.
_PLANS = 2  # the steps of earlier ones are done or dropped


class Holds(IntEnum):
    """What a saying holds. The values between are those of `Weight`."""

    NOTHING = 0
    PLAN = 4
    GOAL = 5


class Memo(Struct, array_like=True, gc=False):
    """What earlier readings found, so that most rows need not be read again. It holds no text."""

    holds: dict[str, int] = {}  # by the saying's key
    lost: dict[str, list[tuple[int, int]]] = {}  # the ref and checksum of each lost thing


def _key(saying: Saying) -> str:
    return f"{saying.ref} {(saying.id or '')[-8:]}"


class Standing:
    def __init__(self, parts_at: PartsAt, memo: Memo) -> None:
        self._parts_at, self._memo = parts_at, memo
        self._words: dict[int, Said] = {}
        self._plans: dict[int, list[Entry]] = {}

    def _read(self, wanted: Sequence[Saying]) -> None:
        for saying, parts in zip(wanted, self._parts_at(s.ref for s in wanted), strict=True):
            words = self._words[saying.ref] = sayings.read(saying, parts, self._parts_at)
            weight = max((entry.weight for entry in words.entries), default=Holds.NOTHING)
            holds = Holds.PLAN if words.plan else Holds.GOAL if words.goal is not None else weight
            self._memo.holds[_key(saying)] = int(holds)

    def words(self, saying: Saying) -> Said:
        if saying.ref not in self._words:
            self._read([saying])
        return self._words[saying.ref]

    def entries_of(self, saying: Saying) -> list[Entry]:
        words = self.words(saying)
        if words.goal:
            return [Entry(Topic.GOAL, words.goal, ref=saying.ref)]
        if words.plan and saying.ref not in self._plans:
            self._plans[saying.ref] = sayings.plan_entries(words.plan, saying.ref)
        return self._plans.get(saying.ref, words.entries)

    def entries(self, said: Sequence[Saying]) -> list[Entry]:
        """In order. What was said twice stands where it was said last.

        It works back from the latest, and passes over a row once weightier words fill a handoff.
        """
        known = self._memo.holds
        if unknown := [saying for saying in said if _key(saying) not in known]:
            self._read(unknown)
        holding = [(saying, holds) for saying in said if (holds := known[_key(saying)])]
        opening = next((saying for saying, holds in holding if holds <= Weight.RULE), None)
        found: dict[str, Entry] = {}
        sizes, seen = Counter[int](), Counter[int]()
        for saying, holds in reversed(holding):
            seen[holds] += 1
            if holds > Weight.RULE:
                if seen[holds] > (_PLANS if holds == Holds.PLAN else 1):
                    continue
            elif saying is not opening and sum(sizes[w] for w in Weight if w >= holds) > _ENOUGH:
                continue
            for entry in reversed(self.entries_of(saying)):
                if holds == Holds.PLAN and seen[holds] > 1:  # only its decisions may still hold
                    if entry.weight is Weight.REMARK:
                        continue
                    entry = Entry(entry.topic, entry.text, Weight(entry.weight - 1), entry.ref)
                if found.setdefault(entry.line, entry) is entry:
                    sizes[entry.weight] += len(entry.line)
        return list(reversed(found.values()))
