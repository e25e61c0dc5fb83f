"""Looks for an instruction, a file or a task in a summary.

A summary may put a thing in other words, so there are two tests. `lacks` is sure that the thing
is missing, and is for telling the user. `quotes` is sure that it is there, and is for leaving it
out of what the model is given back. Many things pass neither.
"""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

from brimful.analysis.handoff import cues
from brimful.formats import basename
from brimful.model.handoff import Entry, Topic

_COMMON_WORDS = """
    a about actually after again all also always an and any anything are as at avoid be because been
    before being but by can change could did do does don dont each edit ever every first for
    forward from get go going had has have here how i if important in instead into is it its just
    keep let like ll make me modify more most must my need never no not now of off ok okay on one
    only or other our out over please prefer rather re really remember run s same should shouldn so
    some stick still stop such sure t than that the their them then there these they thing this
    those to too touch under up us use using ve very want was way we were what when where which
    while who why will with without work would yes you your
"""
_COMMON = frozenset(_COMMON_WORDS.split())
_UNSPACED = "[぀-鿿가-힯]"
_BLANK_OUT = {code: " " for code in range(128) if not chr(code).isalnum()}
_STEM = 5  # letters that must agree, so that "migration" finds "migrating"
_BINDS = (
    r"(?i)\b(?:not|no|never|always|only|must|avoid\w*|without|prefer\w*|instead|off.limits"
    r"|untouched|forbid\w*)\b|n['’]t"
)


def _terms(text: str) -> frozenset[str]:
    """The stems of the words that carry a text's meaning."""
    pairs: list[str] = []
    if not text.isascii():
        pairs = re.findall(f"(?=({_UNSPACED}{{2}}))", text)
        text = re.sub(rf"{_UNSPACED}|[^\w\x00-\x7f]", " ", text)
    words = set(text.lower().translate(_BLANK_OUT).split()) - _COMMON
    return frozenset([*pairs, *[w.rstrip("s")[:_STEM] if w.isalpha() else w for w in words]])


terms = lru_cache(maxsize=4096)(_terms)


def _flat(text: str) -> str:
    return " ".join(text.lower().translate(_BLANK_OUT).split())


class Remains:
    """What the model has after a compaction: its summary, and what the client attached again."""

    def __init__(self, summary: str, attached: Sequence[str]) -> None:
        self._summary, self._attached = summary, attached

    @cached_property
    def _terms(self) -> frozenset[str]:
        return _terms(self._summary)

    @cached_property
    def _lines(self) -> list[tuple[frozenset[str], str]]:
        return [(_terms(line), line) for line in self._summary.split("\n") if line]

    @cached_property
    def _is_latin(self) -> bool:
        return cues.is_latin(self._summary)

    @cached_property
    def _all(self) -> str:
        return "\n".join([self._summary, *self._attached])

    @cached_property
    def _flat(self) -> str:
        return f" {_flat(self._all)} "

    def quotes(self, entry: Entry) -> bool:
        if entry.topic in (Topic.EDITED, Topic.READ):
            return entry.text in self._all
        texts = [entry.text, entry.about] if entry.topic is Topic.SAID else [entry.text]
        return all(f" {_flat(text)} " in self._flat for text in texts if text)

    def lacks(self, entry: Entry) -> bool:
        if entry.topic is Topic.EDITED:
            return basename(entry.text) not in self._all
        wanted = terms(entry.text)
        if entry.about and len(wanted) < 3:  # "Yes" means nothing without its question
            wanted |= terms(entry.about)
        foreign = {term for term in wanted if not term.isascii()}
        if 3 * len(foreign) > len(wanted) and self._is_latin:
            # The summary may have translated it. Only its English words can tell.
            names = wanted - foreign
            return len(names) > 1 and not names & self._terms
        found = wanted & self._terms
        if not wanted or 2 * len(found) > len(wanted):
            return False
        # A line that states a rule about much the same things may be this one, reworded.
        if found and any(
            3 * len(wanted & own) >= len(wanted) and re.search(_BINDS, line)
            for own, line in self._lines
        ):
            return False
        return not self.quotes(entry)


def overrides(later: Entry, earlier: Entry) -> bool:
    """Whether the user went back on something that they had said."""
    if earlier.about and later.about == earlier.about:
        return not earlier.about.startswith("Refusing")
    own = terms(earlier.text)
    return 2 * len(own & terms(later.text)) >= len(own) > 0 and cues.corrects(later.text)


def still_wanted(entries: Sequence[Entry], remains: Remains) -> list[Entry]:
    """The entries that are not quoted, and the pins.

    A later word on the same matter comes too, or else the earlier one would seem to be the last.
    """
    wanted, matters = [], set[str]()
    for entry in entries:
        said = entry.topic is Topic.SAID
        if entry.topic is Topic.PIN or not remains.quotes(entry):
            wanted.append(entry)
            if said:
                matters |= terms(entry.line)
        elif said and (cues.corrects(entry.text) or entry.about) and matters & terms(entry.line):
            wanted.append(entry)
    return wanted
