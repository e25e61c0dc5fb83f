"""What the status line shows, in a time that the size of the session or history never sets."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress

import msgspec
from msgspec import Struct

from brimful import paths
from brimful.analysis.context.tally import Mark, Tally
from brimful.analysis.meter.thread import Thread
from brimful.clients.claude import payloads, tail
from brimful.clients.claude.payloads import Payload
from brimful.clients.claude.records import Message, Record, Usage
from brimful.clients.files import open_shared, read_json
from brimful.model.item import Category
from brimful.model.limit import Feed
from brimful.model.status import Status
from brimful.redact import shown
from brimful.services.embedded import caller
from brimful.services.workspace import Place
from brimful.settings import Settings
from brimful.store import feed

_LONGEST_FOLD = 16_000_000  # bytes; cycles beyond this get a bar without categories
_NEAR_THE_END = 500_000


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
    if payload.allowances:
        used = {name: feed.Allowance(*each) for name, each in payload.allowances.items()}
        feed.write_plan(feed.PlanUsage(**used))


def _catch_up(thread: Thread, payload: Payload) -> bool:
    """Add the client's last response where the thread lacks it, and say whether it did.

    The transcript lags behind the client, and shows a rewind only with the next prompt.
    """
    thread.cwd = thread.cwd or shown(payload.cwd)
    thread.version = thread.version or payload.version
    thread.model = thread.model or payload.model
    # With an advisor the client reports the sum of several iterations, which no window held.
    counts = [(r.context, r.input + r.cache_read + r.cache_write) for r in thread.recent(1)]
    if not payload.input_tokens or any(payload.input_tokens in each for each in counts):
        return False
    usage = Usage(input_tokens=payload.input_tokens, output_tokens=payload.output_tokens)
    passed = thread.passed, thread.passed_at
    thread.add(Record(type="assistant", message=Message("heard", thread.model, "end_turn", usage)))
    thread.passed, thread.passed_at = passed  # an unseen compaction may lie between the two
    return True


def _fold(tally: Tally, path: str, offset: int, context: int) -> dict[Category, int]:
    with open_shared(path) as stream:
        size = os.fstat(stream.fileno()).st_size
        if size - offset > _LONGEST_FOLD:
            raise tail.StartOver
        while offset < size:
            for record in tail.records_at(stream, offset):
                tally.add(record, offset)
            offset = max(stream.tell(), offset + 1)
    return tally.composition(context)


def _starts(place: Place, mark: Mark | None) -> Iterator[tuple[Tally, int]]:
    if mark:
        yield Tally(mark), mark.offset
    for back in 1, 0:  # the cycle before this one holds the rows that the compaction kept
        yield Tally(), tail.compaction_offset(place.source.path, back)
    yield Tally(whole=False), max(0, place.source.size - _NEAR_THE_END)


def composition(place: Place, context: int) -> dict[Category, int]:
    """From the stored mark if it holds, else from the last cycles, which the window bounds."""
    path, file = place.source.path, feed.mark_file(place.session_id)
    mark: Mark | None = read_json(file, Mark)
    for tally, offset in _starts(place, mark):
        with suppress(tail.StartOver):
            found = _fold(tally, path, offset, context)
            if tally.mark != mark:
                with suppress(OSError):
                    paths.write_atomically(file, msgspec.json.encode(tally.mark))
            return found
    return {}


def read_line(data: bytes) -> Line:
    payload = payloads.parse(data)
    workspace, settings_read = caller.open_workspace()
    with workspace:
        place = caller.place_of(workspace, payload)
        _pass_on(payload, place.session_id)
        meter, caught_up = caller.read_meter(workspace, place)
        thread = meter.reading.thread if caught_up else Thread()
        heard = _catch_up(thread, payload)
        status = meter.gauge.status(thread, place.source.path, meter.reading.cursor.skipped)
        if not (caught_up or heard):
            status = meter.glimpse() or status
    parts: dict[Category, int] = {}
    if workspace.settings.statusline.bar and status.context.tokens:
        with suppress(OSError):
            parts = composition(place, status.context.tokens)
    return Line(
        status,
        parts,
        payload.usd,
        payload.cache_expires or (None if heard else status.cache_expires),
        shown(payload.cwd) or status.project,
        workspace.settings,
        not settings_read,
        not caught_up,
    )
