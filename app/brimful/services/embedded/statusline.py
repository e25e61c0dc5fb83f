"""What the status line shows, in a time that the size of the session or history never sets."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from brimful import paths
from brimful.analysis.context.tally import Snapshot, Tally
from brimful.analysis.meter.metered import MeteredThread, metered
from brimful.clients.claude import payloads
from brimful.clients.claude.payloads import Payload
from brimful.fold import Fold
from brimful.model.events import NeedsPast, Row
from brimful.model.item import Category
from brimful.model.limit import Feed
from brimful.model.plan import PlanReading
from brimful.model.request import Request
from brimful.model.source import Replaced
from brimful.model.status import Status
from brimful.redact import shown
from brimful.services.embedded import caller
from brimful.services.workspace import Place
from brimful.settings import Settings
from brimful.store import feed

_LONGEST_FOLD = 16_000_000  # bytes; cycles beyond this get a bar without categories
_NEAR_THE_END = 500_000
_NOT_COMPACTED = 0.9  # a count this close to the one before a compaction is from before it


class Line(Struct, frozen=True):
    status: Status
    composition: dict[Category, int]  # empty where it is not known, or not wanted
    usd: float | None
    cache_expires: float | None
    folder: str | None
    settings: Settings
    settings_broken: bool
    behind: bool  # the figures are the client's own, until the transcript has been read


def _pass_on(payload: Payload, session_id: str) -> None:
    if session_id and payload.model and payload.model_window:
        model, window = shown(payload.model) or "", payload.model_window
        heard = Feed(time.time(), model, window, payload.input_tokens, payload.used_percentage)
        feed.write_feed(session_id, heard)


def _pass_on_plan(payload: Payload, place: Place, answered: float | None) -> None:
    """The client repeats what came with its last response, so the reading is as old as that."""
    if payload.plan and place.root:
        from brimful.services.plans import note_reading

        note_reading(place.root, PlanReading(time=answered or time.time(), windows=payload.plan))


def _is_news(thread: MeteredThread, tokens: int) -> bool:
    """Whether the client's count is of a response that the transcript does not show yet.

    Clients go on giving the old count after /clear and after a compaction.
    """
    # With an advisor the client reports the sum of several iterations, which no window held.
    counts = [(r.context, r.input + r.cache_read + r.cache_write) for r in thread.recent(1)]
    if not tokens or any(tokens in each for each in counts):
        return False
    if thread.last is None and thread.compactions:
        before = thread.compactions[-1].before or thread.compactions[-1].pre_tokens
        return tokens < _NOT_COMPACTED * (before or math.inf)
    return thread.last is not None or thread.last_command != "clear"


def _catch_up(thread: MeteredThread, payload: Payload) -> bool:
    """Add the client's last response where the thread lacks it, and say whether it did.

    The transcript lags behind the client, and shows a rewind only with the next prompt.
    """
    thread.facts = replace(
        thread.facts,
        cwd=thread.cwd or shown(payload.cwd),
        version=thread.version or payload.version,
        model=thread.model or payload.model,
    )
    if not _is_news(thread, payload.input_tokens):
        return False
    heard = Request(
        id="heard",
        key="heard",
        model=thread.model or "unknown",
        time=None,
        context=payload.input_tokens,
        reply=payload.output_tokens,
    )
    passed = thread.passed, thread.passed_at
    thread.reply(Row(), heard)
    thread.passed, thread.passed_at = passed  # an unseen compaction may lie between the two
    return True


def _starts(fold: Fold[Tally], checkpoint: bytes) -> Iterator[None]:
    """Set the fold to each place that it could start from, the quickest first."""
    if fold.resume(checkpoint, Snapshot, Tally):
        yield
    for back in 1, 0:  # the cycle before this one holds the rows that the compaction kept
        fold.start_at(fold.cycle_start(back), Tally())
        yield
    fold.start_at(max(0, fold.source.size - _NEAR_THE_END), Tally(whole=False))
    yield


def composition(place: Place, context: int) -> dict[Category, int]:
    """From the stored mark if it holds, else from the last cycles, which the window bounds."""
    fold, file, checkpoint = Fold(place.source, Tally), feed.mark_file(place.session_id), b""
    with suppress(OSError):
        checkpoint = file.read_bytes()
    for _ in _starts(fold, checkpoint):
        if place.source.size - fold.cursor.offset > _LONGEST_FOLD:
            continue
        with suppress(NeedsPast, Replaced):
            tally, was = fold.sink, fold.sink.mark
            fold.reader.advance(tally, None)
            found = tally.shares(context)
            if tally.mark and tally.mark != was:
                with suppress(OSError):
                    fold.start_at(tally.mark.ref, tally)  # the next call reads that row again
                    paths.write_atomically(file, fold.checkpoint(tally.mark))
            return found
    return {}


def read_line(data: bytes) -> Line:
    payload = payloads.parse(data)
    workspace, settings_read = caller.open_workspace()
    with workspace:
        place = caller.place_of(workspace, payload)
        _pass_on(payload, place.session_id)
        meter, caught_up = caller.read_meter(workspace, place)
        thread = metered(meter.reading.thread) if caught_up else MeteredThread()
        heard = _catch_up(thread, payload)
        _pass_on_plan(payload, place, thread.last.time if thread.last else None)
        status = meter.gauge.status(thread, place.source.path, meter.reading.cursor.skipped)
        if not (caught_up or heard):
            status = meter.glimpse() or status
    parts: dict[Category, int] = {}
    if workspace.settings.statusline.bar and status.context.tokens:
        with suppress(OSError):
            parts = composition(place, status.context.tokens)
    return Line(
        status=status,
        composition=parts,
        usd=payload.usd,
        cache_expires=payload.cache_expires or (None if heard else status.cache_expires),
        folder=shown(payload.cwd) or status.project,
        settings=workspace.settings,
        settings_broken=not settings_read,
        behind=not caught_up,
    )
