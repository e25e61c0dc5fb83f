"""Prints for people, as JSON and as CSV. Transcript text is never read as markup or a formula."""

import sys
import time
from collections.abc import Generator, Iterable, Sequence
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from brimful import formats
from brimful.errors import BrimfulError

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

T = TypeVar("T")
Cell = str | tuple[str, str]  # text, or text and its style
_QUIET = 0.4  # seconds of work before progress is worth showing
_PROSE = 100  # columns; longer lines are hard to read
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


def _json(value: Any) -> str:
    data = msgspec.json.encode(value)
    return (msgspec.json.format(data) if sys.stdout.isatty() else data).decode()


def print_json(value: Any) -> None:
    sys.stdout.write(_json(value) + "\n")


def print_json_rows(rows: Iterable[Any]) -> None:
    """One array, written in parts: a long session's rows would take a gigabyte at once."""
    rest, lead = iter(rows), "["
    while part := list(islice(rest, 500)):
        sys.stdout.write(lead + _json(part)[1:-1].rstrip())
        lead = ","
    sys.stdout.write("[]\n" if lead == "[" else "\n]\n" if sys.stdout.isatty() else "]\n")


def print_csv(rows: Iterable[dict[str, Any]], columns: Sequence[str]) -> None:
    import csv

    def cell(value: Any) -> Any:
        value = " ".join(value) if isinstance(value, tuple) else value
        formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if formula else value

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([cell(row[column]) for column in columns] for row in rows)


@cache
def _console() -> "Console":
    from rich.console import Console

    piped: dict[str, Any] = {} if sys.stdout.isatty() else {"width": 160, "legacy_windows": False}
    return Console(markup=False, emoji=False, highlight=False, **piped)


def _text(*cells: Cell) -> "Text":
    from rich.text import Text

    return Text.assemble(*cells)


def say(*cells: Cell) -> None:
    _console().print(_text(*cells), soft_wrap=True)


def heading(text: str) -> None:
    say("\n", (text, "bold"))


def paragraph(text: str) -> None:
    """Wrapped between words, so that a path stays whole. An item after "• " hangs from its mark."""
    from textwrap import wrap

    indent = "  " if text.startswith("• ") else ""
    width = min(columns(), _PROSE)
    for line in wrap(
        text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    ):
        say(line)


def columns() -> int:
    return _console().width


def table(names: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """The marks that a column's name can start with are explained in `fitting`."""
    from brimful.cli import fitting

    texts = [[_text(cell) for cell in row] for row in rows]
    widths = fitting.widths(names, texts, columns())
    titles = [_text((fitting.title(name), "dim")) for name in names]
    lines = [fitting.line(row, widths, names) for row in (titles, *texts)]
    _console().print(_text("\n").join(lines), no_wrap=True, overflow="ellipsis")


def iso(seconds: float | None) -> str | None:
    return None if seconds is None else formats.moment(seconds, "%Y-%m-%dT%H:%M:%S%z")


def finish(work: Generator[float, None, T], doing: str) -> T:
    """Run work that yields its share done, and show that on a terminal once it takes a while."""
    due, shown = time.monotonic() + _QUIET, False
    try:
        while True:
            done = next(work)
            if time.monotonic() > due and sys.stderr.isatty():
                print(f"\r{doing}… {formats.percent(done)}", end="", file=sys.stderr, flush=True)
                due, shown = time.monotonic() + 0.1, True
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
    finally:
        if shown:
            print("\r" + " " * (len(doing) + 6) + "\r", end="", file=sys.stderr, flush=True)


def diff(text: str) -> None:
    for line in text.splitlines():
        say((line, _DIFF_STYLES.get(line[:1], "")))


def confirm(question: str, yes: bool, changes: str = "") -> None:
    """Go on only if the user says so, now or with --yes. `changes` is a diff, shown on request."""
    options = "[y/N, or s to show changes]" if changes else "[y/N]"
    while not yes:
        print(f"{question} {options} ", end="", flush=True)
        answer = sys.stdin.readline().strip().lower()
        yes = answer in ("y", "yes")
        if changes and answer in ("s", "show", "show changes"):
            diff(changes)
        elif not yes:
            raise BrimfulError("Nothing was changed. Answer y, or give --yes.")
