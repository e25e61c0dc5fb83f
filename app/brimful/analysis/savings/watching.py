"""What the loadout's sink keeps watch on: a thread's listings, and the files that it reads."""

from functools import reduce

from msgspec import Struct

from brimful.analysis.checksum import checksum
from brimful.analysis.savings.compacting import WATCHED
from brimful.analysis.savings.sizing import Size
from brimful.model.loadout import Key, Rereading
from brimful.model.part import Action, Call


class Listings(Struct):
    """What every request of a thread holds just now."""

    listed: dict[Key, Size] = {}
    deferred: dict[str, tuple[str, Size]] = {}  # the server and size of each tool's name
    schemas: dict[Key, Size] = {}
    system: Size | None = None
    changed: bool = False

    def sizes(self) -> dict[Key, Size]:
        sizes = self.listed | self.schemas
        for server, size in self.deferred.values():
            sizes["mcp_server", server] = size.plus(sizes.get(("mcp_server", server), Size()))
        return sizes

    def standing(self) -> Size | None:
        if not (self.system and self.schemas):
            return None
        return reduce(Size.plus, self.schemas.values(), self.system)


class Rereads(Struct):
    """Watches for files that are read again soon after a compaction."""

    found: Rereading | None = None  # for the latest compaction, while that is watched
    calls: set[str | None] = set()
    _files: set[int] = set()  # read in this cycle
    _dropped: set[int] = set()  # read in the cycle before, and not yet again
    _only: bool | None = None  # whether the latest request did nothing else

    def compacted(self, found: Rereading | None) -> None:
        self.found, self._dropped, self._files, self._only = found, self._files, set(), None

    def next_request(self) -> None:
        if self.found:
            self.found.requests += bool(self._only)
            if self.found.watched == WATCHED:
                self.found = None
            else:
                self.found.watched += 1
        self._only = None

    def called(self, call: Call) -> None:
        reads = call.action is Action.READ
        file = checksum(call.file) if reads else 0
        if again := reads and file in self._dropped:
            self._dropped.remove(file)
            self.calls.add(call.id)
        if reads:
            self._files.add(file)
        self._only = again and self._only is not False
