"""Options that several commands share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from brimful import paths
from brimful.errors import BrimfulError

Arguments = argparse.Namespace
Run = Callable[[Arguments], int | None]
SESSION = "an id, a unique prefix, `latest` or a transcript's path"
# Brimful speaks only English, and looking for argparse's translations takes two milliseconds.
vars(argparse)["_"] = lambda message: message


class _Unshown(argparse.RawDescriptionHelpFormatter):
    """argparse checks each option with a formatter, which need not look at the terminal."""

    def __init__(self, prog: str) -> None:
        super().__init__(prog, width=80)

    if sys.version_info[:2] == (3, 14):

        def _set_color(self, color: bool) -> None:
            """Importing its colours would add a sixth to a short command."""


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=_Unshown, allow_abbrev=False, **options)

    def format_help(self) -> str:
        self.formatter_class = argparse.RawDescriptionHelpFormatter
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        raise BrimfulError(f"{message} (see `{self.prog} --help`)")

    def add_roots(self, must_exist: bool = True) -> None:
        text = "read this config folder of a client in place of the default; can be repeated"
        kind = _folder if must_exist else _folder_or_gone
        self.add_argument(
            "--root", action="append", default=[], type=kind, metavar="DIR", help=text
        )

    def add_session(self) -> None:
        text = f"{SESSION} (default: the active session, else the latest)"
        self.add_argument("session", nargs="?", metavar="SESSION", help=text)
        self.add_roots()

    def add_formats(self, csv: bool = False) -> None:
        group = self.add_mutually_exclusive_group()
        group.add_argument("--json", action="store_true", help="print JSON")
        if csv:
            group.add_argument("--csv", action="store_true", help="print CSV")
        else:
            self.set_defaults(csv=False)

    def add_limit(self, default: int, noun: str) -> None:
        text = f"show at most N {noun}, or all with 0 (default: {default}; all as JSON or CSV)"
        self.add_argument("--limit", type=_count, metavar="N", help=text)
        self.set_defaults(default_limit=default)


def limit_of(arguments: Arguments) -> int | None:
    if arguments.limit is not None:
        return arguments.limit or None
    return None if arguments.json or arguments.csv else int(arguments.default_limit)


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _folder(text: str) -> Path:
    folder = paths.expand(text)
    if not folder.is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    if not (folder / "projects").exists() and (
        folder.name == "projects" or (folder / ".claude/projects").is_dir()
    ):
        meant = folder.parent if folder.name == "projects" else folder / ".claude"
        raise argparse.ArgumentTypeError(f"give the folder that holds `projects`: {meant}")
    return folder


def _folder_or_gone(text: str) -> Path:
    return _folder(text) if paths.expand(text).exists() else paths.expand(text)
