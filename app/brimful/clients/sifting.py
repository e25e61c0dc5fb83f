"""Rules out the files that do not hold a word, without decoding them."""

from collections.abc import Callable
from contextlib import suppress

from brimful.clients.files import open_shared

Test = Callable[[bytes, bytes], bool]
_CHUNK = 1 << 18  # small enough to stay in the processor's cache
_COMMONEST_FIRST = b"etasrionlcdu-pmf0h_gb12436589y7vwkxjqz"
_CASE = 0x20  # the bit in which a letter's two cases differ


def holds(data: bytes, word: bytes) -> bool:
    """Whether the data has a lower-case word in any letter case."""
    return word in data.lower()


def holds_quickly(data: bytes, word: bytes) -> bool:
    """The same, several times as fast once numpy is imported, which takes a tenth of a second."""
    import numpy

    if (starts := len(data) - len(word) + 1) <= 0:
        return False
    folded = numpy.frombuffer(data, numpy.uint8) | _CASE
    rarest = sorted(range(len(word)), key=lambda n: -_COMMONEST_FIRST.find(word[n]))
    first, second = (folded[n : n + starts] == word[n] | _CASE for n in (rarest * 2)[:2])
    first &= second
    found = first.nonzero()[0]
    for n in rarest[2:]:
        if not len(found):
            return False
        found = found[folded[n:][found] == word[n] | _CASE]
    return any(holds(data[at : at + len(word)], word) for at in found)


def may_hold(path: str, word: bytes, test: Test = holds) -> bool:
    """False only where a plain file does not have a lower-case `word` in any letter case."""
    if not (word and path.endswith(".jsonl")):
        return True
    with suppress(OSError), open_shared(path) as stream:
        edge = b""
        while data := stream.raw.read(_CHUNK):
            if test(data, word) or holds(edge + data[: len(word)], word):
                return True
            edge = data[-len(word) :]
    return False
