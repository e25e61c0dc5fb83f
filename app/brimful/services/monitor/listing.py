"""Many transcripts, held in little memory."""

from array import array
from collections.abc import Iterable, Iterator

import msgspec

from brimful.model.source import Source

_FILES_PER_SLICE = 100


class Listing:
    """The sources are packed into one buffer.

    As objects they would fill tens of megabytes, which Python could not give back afterwards,
    since a few longer-lived objects would lie among them.
    """

    def __init__(self) -> None:
        self._packed, self._ends, self._modified = bytearray(), array("Q", [0]), array("d")
        self.size = 0  # the bytes of all the transcripts

    def __len__(self) -> int:
        return len(self._modified)

    def add(self, sources: Iterable[Source]) -> None:
        for source in sources:
            self._packed += msgspec.msgpack.encode(source)
            self._ends.append(len(self._packed))
            self._modified.append(source.modified)
            self.size += source.size

    def newest_first(self, most_bytes: float = float("inf")) -> Iterator[list[Source]]:
        """A few sources at a time, which end with the one that reaches `most_bytes`."""
        decode, ends = msgspec.msgpack.Decoder(Source).decode, self._ends
        numbers = range(len(self))
        some, size = [], 0
        for number in array("Q", sorted(numbers, key=self._modified.__getitem__, reverse=True)):
            some.append(source := decode(self._packed[ends[number] : ends[number + 1]]))
            size += source.size
            if size >= most_bytes or len(some) == _FILES_PER_SLICE:
                yield some
                some, size = [], 0
        if some:
            yield some
