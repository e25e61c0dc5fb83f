"""Reads Claude Code's transcripts: the `Transcripts` of its entry in the table of clients."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from brimful import deferred
from brimful.clients import jsonl
from brimful.clients.claude import tail
from brimful.clients.claude.records import LINES, Record, is_record
from brimful.clients.files import open_shared
from brimful.model.events import Facts, Row, Sink
from brimful.model.part import Part
from brimful.model.request import Billed
from brimful.model.source import Cursor, Source
from brimful.model.transcripts import LineTest

if TYPE_CHECKING:
    from brimful.clients.claude import content, rows, translate
else:  # history that finds nothing new asks only for FORMAT
    content, rows, translate = deferred.modules(__package__, "content", "rows", "translate")

FORMAT = 2
_ONE_LINE = 1 << 13  # bytes to read ahead, where lines are picked from all over a file


class Reader:
    def __init__(
        self, cursor: Cursor, translator: "translate.Translator", within: str = ""
    ) -> None:
        self.cursor, self._translator, self._within = cursor, translator, within

    @property
    def facts(self) -> Facts:
        return self._translator.facts

    @property
    def billed(self) -> Billed:
        return self._translator.billing.billed

    def _add_within(self, record: Record, ref: int) -> None:
        if (inner := content.nested(record)) and inner[0] == self._within:
            self._translator.add(inner[1], ref)

    def advance(self, sink: Sink, budget: int | None, wanted: LineTest | None = None) -> bool:
        translator = self._translator
        translator.sink = sink
        add = self._add_within if self._within else translator.add
        return LINES.read(translator.path, self.cursor, add, budget, wanted, sink.needs_refs())

    def recall(self, refs: Iterable[int], sink: Sink) -> Iterator[Row]:
        translator = self._translator
        translator.sink = sink
        with open_shared(translator.path, _ONE_LINE) as stream:
            for ref in refs:
                for record in LINES.records_at(stream, ref):
                    if not translator.agent and (inner := content.nested(record)):
                        translator.pass_on(*inner, record.parent_tool_use_id, ref)
                    else:
                        yield rows.RecordRow(record.uuid, None, record.timestamp, ref, record)

    def position(self) -> bytes:
        billing = replace(self._translator.billing, billed=Billed())
        state = replace(self._translator, sink=None, subagents={}, path="", billing=billing)
        return msgspec.msgpack.encode((self.cursor, state))


def open(source: Source, ref: int = 0, within: str = "") -> Reader:
    translator = translate.Translator(path=source.path, agent=within or source.agent)
    return Reader(jsonl.cursor_at(source.path, ref), translator, within)


def resume(source: Source, position: bytes) -> Reader:
    cursor, translator = msgspec.msgpack.decode(position, type=tuple[Cursor, translate.Translator])
    jsonl.check(source.path, cursor)
    translator.path = source.path
    return Reader(cursor, translator)


def cycle_start(source: Source, back: int) -> int:
    return tail.compaction_offset(source.path, back)


def parts_at(path: str, refs: Iterable[int]) -> Iterator[list[Part]]:
    with open_shared(path, _ONE_LINE) as stream:
        for ref in refs:
            found: list[Part] = []
            for record in LINES.records_at(stream, ref):
                if record.data and (inner := content.nested(record)):
                    record = inner[1]
                found += content.parts(record) or content.standing(record)
            yield found


def closed_by_subagents(main: Source, tasks: Mapping[str, int], before: int | None) -> set[str]:
    from brimful.clients.claude.tasks import closed_by_subagents

    return closed_by_subagents(main, tasks, before)


def anonymized(source: Source) -> Iterator[bytes]:
    from brimful.clients.claude.anonymize import Anonymizer

    return jsonl.rewritten(source.path, is_record, Anonymizer().value)
