"""Taking things out: of Brimful's own stores, and of a transcript that is to be shared."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress

import msgspec

from brimful import paths
from brimful.cases import feed, history
from brimful.cases.workspace import Place, Workspace
from brimful.claude import tail
from brimful.claude.anonymize import Anonymizer
from brimful.claude.records import typed
from brimful.errors import BrimfulError
from brimful.index.indexer import SLICE

HANDOFFS = "handoffs"  # a folder of state files, each named `<anything>.<session id>.md`


def forget(workspace: Workspace, session_ids: Collection[str] | None) -> None:
    """Remove sessions, or with None everything, from every store. Claude Code's files stay."""
    workspace.ledger.forget(session_ids)
    history.prune_cache(workspace)
    if session_ids is None:
        for folder in feed.folder(), paths.state_file(HANDOFFS):
            shutil.rmtree(folder, ignore_errors=True)
        return
    for session_id in session_ids:
        feed.drop_feed(session_id)
    with suppress(FileNotFoundError):
        for path in paths.state_file(HANDOFFS).iterdir():
            if path.stem.rpartition(".")[2] in session_ids:
                path.unlink()


def anonymized(place: Place) -> Iterator[bytes]:
    """The lines of a session's main transcript, safe to attach to a bug report."""
    anonymizer, cursor, lines = Anonymizer(), tail.Cursor(), []

    def rewrite(line: bytes) -> bool:
        if line.strip():
            value = typed(line)
            lines.append(
                msgspec.json.encode(anonymizer.value(value)) + b"\n" if value else b"unreadable\n"
            )
        return False

    done = False
    while not done:
        try:
            done = tail.read(place.source.path, cursor, lambda *_: None, SLICE, wanted=rewrite)
        except OSError as error:
            raise BrimfulError(f"Cannot read {place.source.path}: {error.strerror}") from None
        except tail.StartOver:
            raise BrimfulError("The transcript was replaced during the export: try again") from None
        yield from lines
        lines.clear()
