"""VS Code and its forks. One process owns all their windows, and each shows one folder."""

import re
from contextlib import suppress
from pathlib import PurePath

import psutil

from brimful.terminals.origin import Origin

_PROGRAM = re.compile(r"(code|code-oss|codium|vscodium|cursor|windsurf)([ -].*)?")


def _editor_at(origin: Origin) -> int | None:
    found = (at for at, each in enumerate(origin.lineage) if _PROGRAM.fullmatch(each.name))
    return next(found, None)


def holds(origin: Origin) -> bool:
    """Whether it runs in the editor's terminal, or was started by an extension."""
    return bool(_editor_at(origin))


def folder(origin: Origin) -> str | None:
    """The window's folder. The editor starts a terminal's shell there, with PWD set to it."""
    at = _editor_at(origin)
    if at and (shell := origin.lineage[at - 1]).tty:
        with suppress(psutil.Error, OSError):
            return psutil.Process(shell.pid).environ().get("PWD") or origin.folder
    return origin.folder


def matching_titles(origin: Origin, titles: list[str]) -> list[str]:
    """A title reads "file - folder - Visual Studio Code". The session may be in a subfolder."""
    for name in reversed(PurePath(folder(origin) or "").parts):
        part = re.compile(rf"(^| [-—] ){re.escape(name)}( \(Workspace\))?( \[.*\])?( [-—] |$)")
        if found := [title for title in titles if part.search(title)]:
            return found
    return []
