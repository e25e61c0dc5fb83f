"""Every kind of thing that Brimful stores about a session.

`forget` lists and removes what the functions under `@kind` find. To add a kind, write another.
A table of the ledger needs one only to be listed by name: its rows go in any case.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from brimful import formats
from brimful.errors import BrimfulError
from brimful.redact import preview
from brimful.store import (
    applied,
    feed,
    forgetting,
    forgotten,
    found_savings,
    handoffs,
    known_roots,
    ledger_copies,
    pins,
    shown_alerts,
)
from brimful.store.cache import Cache
from brimful.store.forgetting import Contents, Selection, Stored
from brimful.store.ledger import Ledger


class Trace(NamedTuple):
    name: str  # completes "This removes:"
    remove: Callable[[], object]


class Stores:
    """The ledger and its copies, each read once."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.copies = ledger, ledger_copies.beside(ledger.path)
        with ledger.connect() as db:
            parts = [forgetting.contents(db), *(copy.contents for copy in self.copies)]
        self.contents = Contents({}, [], {})
        for sessions, places, checkouts in reversed(parts):  # the ledger itself has the last word
            self.contents.sessions.update(sessions)
            self.contents.places.extend(places)
            self.contents.checkouts.update(checkouts)
        for _, id in self.contents.places:
            self.contents.sessions.setdefault(id, Stored(None, None, None))


Kind = Callable[[Stores, Selection], Iterable[Trace]]
_KINDS: list[Kind] = []


def kind(find: Kind) -> Kind:
    _KINDS.append(find)
    return find


def find(stores: Stores, selection: Selection) -> list[Trace]:
    return [trace for each in _KINDS for trace in each(stores, selection)]


@kind
def _ledger(stores: Stores, selection: Selection) -> Iterator[Trace]:
    what = "all history" if selection.everything else "their costs, titles and paths"
    yield Trace(
        f"{what} in {stores.ledger.path}", partial(forgetting.remove, stores.ledger, selection)
    )


@kind
def _copies(stores: Stores, selection: Selection) -> Iterator[Trace]:
    for copy in stores.copies:
        if selection.everything:
            yield Trace(str(copy.path), copy.delete)
        elif copy.mentions(selection):
            remove = partial(copy.remove, selection, stores.contents.sessions)
            yield Trace(f"their rows in {copy.path}, where other sessions stay", remove)


@kind
def _cache(stores: Stores, selection: Selection) -> Iterator[Trace]:
    def remove() -> None:
        with closing(Cache()) as cache:
            cache.keep_only(() if selection.everything else cache.sessions() - selection.sessions)

    if (path := Cache().path).exists():
        yield Trace(f"{'all' if selection.everything else 'their'} summaries in {path}", remove)


def _files(noun: str, files: list[Path]) -> Iterator[Trace]:
    def remove() -> None:
        for file in files:
            file.unlink(missing_ok=True)

    if files:
        yield Trace(f"{formats.count(len(files), noun)} in {files[0].parent}", remove)


@kind
def _feeds(stores: Stores, selection: Selection) -> Iterator[Trace]:
    """Each is named `<purpose>-<session id>.json`."""
    files = feed.folder().glob("*")
    own = [
        f for f in files if selection.everything or f.stem.partition("-")[2] in selection.sessions
    ]
    yield from _files("status-line file", own)


@kind
def _handoffs(stores: Stores, selection: Selection) -> Iterator[Trace]:
    endings = ("",) if selection.everything else tuple(f".{id}.md" for id in selection.sessions)
    yield from _files("handoff", [f for f in handoffs.waiting() if f.name.endswith(endings)])


@kind
def _pins(stores: Stores, selection: Selection) -> Iterator[Trace]:
    """A project's pins go with the project, and stay when only some of its sessions go."""
    found, _ = pins.load()
    for pin in found:
        of_project = selection.project and pin.project == selection.project
        if selection.everything or of_project or pin.session in selection.sessions:
            yield Trace(f'the pin "{preview(pin.text, 80)}"', partial(pins.remove, pin))
    if selection.everything:
        readable = {pin.id for pin in found}
        yield from _files("unreadable pin", [f for f in pins.files() if f.stem not in readable])


@kind
def _alerts(stores: Stores, selection: Selection) -> Iterator[Trace]:
    if (folder := shown_alerts.folder()).is_dir():
        ids = None if selection.everything else selection.sessions
        yield Trace(f"which alerts they were shown, in {folder}", partial(shown_alerts.forget, ids))


@kind
def _savings(stores: Stores, selection: Selection) -> Iterator[Trace]:
    """An applied saving names no session. It goes with its root, or with its last project."""

    def stays(record: applied.Applied) -> bool:
        check = record.saving.check
        return check.root not in selection.roots and check.projects != (selection.project,)

    for file in found_savings.file(), found_savings.threads_file():
        if file.exists():
            yield Trace(f"the savings last found, in {file}", file.unlink)
    warning = "Their changes stay in the settings, and Brimful can no longer undo them"
    if selection.everything:
        yield from _files("earlier settings file", list(applied.backups().glob("*")))
        if applied.file().exists():
            yield Trace(
                f"the applied savings in {applied.file()}. {warning}", applied.file().unlink
            )
        return
    with suppress(BrimfulError):  # `savings` says what is wrong with the file
        records = applied.load()
        kept = [applied.without(each, selection.project) for each in records if stays(each)]
        if gone := len(records) - len(kept):
            name = f"{formats.count(gone, 'applied saving')} in {applied.file()}. {warning}"
            yield Trace(name, partial(applied.save, kept))
        elif kept != records:
            yield Trace(f"its part in the savings in {applied.file()}", partial(applied.save, kept))


@kind
def _forgotten(stores: Stores, selection: Selection) -> Iterator[Trace]:
    if selection.everything and forgotten.file().exists():
        name = f"the list of sessions forgotten earlier, {forgotten.file()}"
        yield Trace(name, forgotten.file().unlink)


@kind
def _remembered_roots(stores: Stores, selection: Selection) -> Iterator[Trace]:
    for root in selection.roots.intersection(known_roots.uninstalled()):
        yield Trace(
            f"{root} from the roots that are read unasked", partial(known_roots.drop, [root])
        )
