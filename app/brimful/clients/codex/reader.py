"""Reads Codex's rollouts: the `Transcripts` of its entry in the table of clients.

A fork, or a thread after a rollback, copies nothing: its history stays in other files. Those
stretches are read first. A row's ref is its offset, and in them it is negative, counting back from
the end of the last one.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from brimful.clients import jsonl
from brimful.clients.codex import header, rollouts, rows, tail, titles
from brimful.clients.codex.billing import Billing
from brimful.clients.codex.homes import root_of
from brimful.clients.codex.records import LINES, Record, is_record
from brimful.clients.codex.rollouts import Stretch
from brimful.clients.codex.translate import GIVEN_TITLE, Translator
from brimful.clients.files import open_unpacked
from brimful.model.events import Facts, Row, Sink
from brimful.model.part import Part
from brimful.model.request import Billed
from brimful.model.source import Cursor, Replaced, Source
from brimful.model.transcripts import LineTest

FORMAT = 1


class _Past:
    """Finds a thread's rows again by their refs."""

    def __init__(self, path: str) -> None:
        self._path = path

    @cached_property
    def stretches(self) -> list[Stretch]:
        return rollouts.history(self._path, header.read(self._path))

    def _place(self, ref: int) -> tuple[str, int]:
        path = self._path
        for stretch in reversed(self.stretches) if ref < 0 else ():
            if ref < 0:
                path, ref = stretch.path, ref + stretch.end
        return path, ref

    def rows_at(self, ref: int) -> list[Row]:
        path, offset = self._place(ref)
        if offset < 0:
            return []
        with open_unpacked(path) as stream:
            records = LINES.records_at(stream, offset)
        found = [row for record in records for row in rows.rows_of(record, ref, self._path)]
        # The first line is the header, unless the file has lost its start.
        return found if offset or found else [rows.InstructionsRow(ref=ref, path=self._path)]


class _Progress(Struct, array_like=True):
    begun: bool = False
    left: int = 0  # bytes of history in other files that are still to be read
    base: Cursor = field(default_factory=Cursor)  # in the stretch that is being read
    held: list[tuple[int, str | None]] = []  # the ref and time of each held row, in a checkpoint


class Reader:
    def __init__(self, path: str, cursor: Cursor, state: Translator, progress: _Progress) -> None:
        self.cursor, self._path, self._translator, self._progress = cursor, path, state, progress
        self._past = _Past(path)

    @property
    def facts(self) -> Facts:
        return self._translator.facts

    @property
    def billed(self) -> Billed:
        return self._translator.billing.billed

    def _begin(self, with_history: bool) -> None:
        translator, progress, from_top = self._translator, self._progress, not self.cursor.offset
        found = header.read(self._path)
        # A first line that is not whole yet is tried again. A damaged one has been passed by then.
        progress.begun = bool(found or not from_top)
        if found:
            translator.begin(found, from_top)
            if found.history_base and from_top and with_history:
                progress.left = sum(stretch.end for stretch in self._past.stretches)
            translator.describe()
            ref = -progress.left
            instructions = rows.InstructionsRow(time=found.timestamp, ref=ref, path=self._path)
            translator.sink.standing(instructions, whole=False)

    def _read_history(self, budget: int | None) -> None:
        """Read on in the stretch that the reading has reached."""
        translator, progress, after = self._translator, self._progress, 0
        for stretch in reversed(self._past.stretches):
            if progress.left <= after + stretch.end:
                break
            after += stretch.end
        else:
            raise Replaced  # a file of the history has gone since the reading began
        start, cursor = -after - stretch.end, progress.base
        size = min(budget or stretch.end, stretch.end - cursor.offset)
        translator.billing.inherited = not stretch.own
        ended = LINES.read(stretch.path, cursor, lambda r, at: translator.add(r, start + at), size)
        if ended or cursor.offset >= stretch.end:
            progress.left, progress.base = after, Cursor()

    def _search(self, budget: int | None, wanted: LineTest) -> bool:
        """Give each wanted row at once, apart from those that were copied from another file."""
        translator = self._translator

        def add(record: Record, ref: int) -> None:
            if record.type == "event_msg":
                translator.add(record, ref)
            elif not (translator.copying and translator.has_timed_turns):
                for row in rows.rows_of(record, ref, self._path)[:1]:
                    if not isinstance(row, rows.StandingRow):
                        translator.sink.injected(replace(row, id=None))

        def matters(line: bytes) -> bool:
            return (translator.copying and b'"task_started"' in line) or wanted(line)

        return LINES.read(self._path, self.cursor, add, budget, matters)

    def advance(self, sink: Sink, budget: int | None, wanted: LineTest | None = None) -> bool:
        translator = self._translator
        translator.sink, translator.path = sink, self._path
        if not self._progress.begun:
            self._begin(with_history=not wanted)
        if wanted:
            return self._search(budget, wanted)
        while self._progress.left:
            self._read_history(budget)
            if budget:
                return False
        translator.billing.inherited = translator.copying
        # Prompts are marked by their refs, so those are exact whatever the sink needs.
        done = LINES.read(self._path, self.cursor, translator.add, budget)
        translator.tell_plan()
        if done:
            translator.entitle(
                titles.of(root_of(self._path), translator.billing.thread), GIVEN_TITLE
            )
        return done

    def recall(self, refs: Iterable[int], sink: Sink) -> Iterator[Row]:
        return (row for ref in refs for row in self._past.rows_at(ref)[:1])

    def held_rows(self, places: list[tuple[int, str | None]]) -> list[Row]:
        """Two records can share a line, so a row is found by its time as well as its ref."""
        lines = ([row for row in self._past.rows_at(ref) if row.time == at] for ref, at in places)
        return [rows[0] for rows in lines if rows]

    def position(self) -> bytes:
        translator = self._translator
        billing = replace(translator.billing, billed=Billed())
        state = replace(translator, sink=None, path="", held=[], plans={}, billing=billing)
        progress = replace(self._progress, held=[(row.ref, row.time) for row in translator.held])
        return msgspec.msgpack.encode((self.cursor, state, progress))


def open(source: Source, ref: int = 0, within: str = "") -> Reader:
    if within:  # every subagent has a file, so there is none of this name
        source = replace(source, agent=within)
    billing = Billing(thread=source.agent or source.session_id, agent=source.agent)
    translator = Translator(facts=Facts(session_id=billing.thread), billing=billing)
    cursor = jsonl.cursor_at(source.path, source.size if within else max(0, ref))
    return Reader(source.path, cursor, translator, _Progress(begun=bool(within)))


def resume(source: Source, position: bytes) -> Reader:
    stored = tuple[Cursor, Translator, _Progress]
    cursor, translator, progress = msgspec.msgpack.decode(position, type=stored)
    jsonl.check(source.path, cursor)
    reader = Reader(source.path, cursor, translator, progress)
    translator.held = reader.held_rows(progress.held)
    return reader


def cycle_start(source: Source, back: int) -> int:
    return tail.compaction_offset(source.path, back)


def parts_at(path: str, refs: Iterable[int]) -> Iterator[list[Part]]:
    past = _Past(path)
    return ([part for row in past.rows_at(ref) for part in row.parts()] for ref in refs)


def closed_by_subagents(main: Source, tasks: Mapping[str, int], before: int | None) -> set[str]:
    return set()  # each thread has a plan of its own


def anonymized(source: Source) -> Iterator[bytes]:
    from brimful.clients.codex.anonymize import Anonymizer

    return jsonl.rewritten(source.path, is_record, Anonymizer().value)
