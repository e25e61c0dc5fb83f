"""What a compaction costs, taken from the user's own where there are any."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from statistics import mean, median

from msgspec import Struct
from msgspec.structs import replace

from brimful.analysis.savings.timeline import Replayable, Timeline
from brimful.model.loadout import Rereading

WATCHED = 30  # the requests after a compaction in which reading a file again is put down to it
_INSTRUCTIONS = 1_700  # the tokens that ask for a summary
_TELLING = 1_000  # unsent tokens. Fewer say little about how the client estimates them.
_REREAD_OUTPUT = 150  # of a request that only asks for a file


class Compacting(Struct, frozen=True, kw_only=True, array_like=True):
    """The defaults are from real sessions, but for the summary's, which those do not record."""

    summary: int = 7_000  # the output of the summary call
    kept: int = 11_500  # what the next request holds beyond the thread's start
    warm: float = 0.65  # the share of the start that stays in the cache
    reread: int = 8_000  # tokens of files that are read again
    reread_requests: float = 1.5
    overcount: float = 0  # the share by which the client overestimates what it has not yet sent
    samples: int = 0  # of the user's own

    def after(self, timeline: Timeline) -> int:
        """The context once the files have been read again."""
        return timeline.start + self.kept + self.reread

    def within(self, steps: Sequence[Replayable]) -> "Compacting":
        """With no more read again than the `steps` from a recorded compaction on have room for."""
        later = list(takewhile(lambda step: not step.compaction, steps[1:]))
        grown = max(step.request.context for step in (steps[0], *later)) - steps[0].request.context
        requests = min(self.reread_requests, len(later))
        return replace(self, reread=min(self.reread, grown), reread_requests=requests)

    def summary_usd(self, step: Replayable, held: float, warm: bool, since: float = 0) -> float:
        """Of the call that summarizes what the last request `held`.

        What has come `since` is kept whole, and is summarized only as far as it does not fit.
        """
        plain, read, write, _, output = step.rates(held)
        request = step.request
        fresh = write if request.cache_read or request.cache_write else plain
        uncached = _INSTRUCTIONS + max(0, since - self.kept)
        return held * (read if warm else fresh) + uncached * fresh + self.summary * output

    def rereading_usd(self, step: Replayable, context: float) -> float:
        """Of the further requests that ask for the files."""
        _, read, _, _, output = step.rates(context)
        return self.reread_requests * (context * read + _REREAD_OUTPUT * output)


def learn(timelines: Sequence[Timeline], rereadings: Iterable[Rereading]) -> Compacting:
    found = Compacting()
    firsts = [(each.start, first) for each in timelines if each.start for first in each.restarts]
    if firsts:
        found = replace(
            found,
            kept=max(0, round(median(first.context - start for start, first in firsts))),
            warm=min(1.0, median(first.cache_read / start for start, first in firsts)),
            samples=len(firsts),
        )
    ratios = [
        (first.compaction.before - first.compaction.last) / first.unsent
        for _, first in firsts
        if first.compaction.before and first.compaction.last
        if first.unsent and first.unsent >= _TELLING
    ]
    if ratios:
        found = replace(found, overcount=round(median(ratios) - 1, 2))
    # Only newer clients record the summary call.
    if summaries := [output for each in timelines for output in each.summaries]:
        found = replace(found, summary=round(mean(summaries)))
    # A session that ended right after its compaction had no chance to read anything again.
    if seen := [each for each in rereadings if each.watched >= WATCHED // 3]:
        found = replace(
            found,
            reread=round(mean(each.tokens for each in seen)),
            reread_requests=mean(each.requests for each in seen),
        )
    return found
