"""What a compaction shows about a limit, and how such evidence adds up."""

import math
from collections.abc import Iterable

from msgspec.structs import replace

from brimful.model.catalog import base_model
from brimful.model.limit import Compaction, Range

# A client may compact a large session that has been idle for under an hour, full or not.
_IDLE = 45 * 60
# A client decides by its own estimate of the context, which is a little off the API's count. So
# it may send a request from just past its limit, and compact somewhat short of it.
_PAST, _SHORT = 1.02, 0.94


def marks_limit(compaction: Compaction, model: str | None, long: bool | None) -> bool:
    """Whether a compaction happened because a window of this model was full."""
    same = base_model(compaction.model) == base_model(model) and compaction.long == bool(long)
    was_full = compaction.auto and not compaction.model_change and (compaction.idle or 0) < _IDLE
    return bool(same and was_full and compaction.last)


def bracket(compaction: Compaction, source: str) -> Range:
    """The limit lies between the last context that was sent on and the one that was not."""
    last = compaction.last or 0
    return Range(
        low=min(compaction.passed, last),
        high=max(last, compaction.before or 0, compaction.pre_tokens or 0),
        time=compaction.time or 0,
        source=source,
        sent=last,
    )


def is_closed(known: Range) -> bool:
    return known.high < math.inf


def admits(known: Range, tokens: int | None) -> bool:
    return bool(tokens and known.low <= tokens * _PAST and tokens * _SHORT <= known.high)


def overlap(one: Range, other: Range) -> bool:
    return max(one.low, other.low) <= min(one.high, other.high) * _PAST


def narrowed(newest_first: Iterable[Range]) -> Range:
    """The range that all evidence agrees on, back to the last time that the limit changed."""
    known = Range()
    for older in newest_first:
        if not overlap(known, older):
            break
        tighter = older if older.high < known.high else known
        known = replace(
            tighter,
            low=max(known.low, older.low),
            time=max(known.time, older.time),
            source=known.source or older.source,
        )
    return known


def low_end(known: Range) -> int:
    """The lowest limit that a closed range makes plausible.

    The last request before a compaction was itself let through. After one very long step, that
    puts the limit nearer to it than to the request before.
    """
    return max(known.low, known.sent * 2 // 3)
