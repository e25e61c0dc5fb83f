"""Narrows history to a project, a client and some days."""

from contextlib import suppress
from datetime import date, datetime, timedelta

from msgspec import Struct

from brimful.clients import NAMES as CLIENTS
from brimful.errors import BrimfulError
from brimful.redact import preview

DATE_FORMS = "YYYY-MM-DD, YYYY-MM, today, yesterday, 7d, this-month or last-month"


class Filter(Struct, frozen=True):
    """Dates are local days, and both count."""

    project: str | None = None  # its name or its folder
    since: date | None = None
    until: date | None = None
    client: str | None = None  # one of CLIENTS

    def __post_init__(self) -> None:
        if self.client is not None and self.client not in CLIENTS:
            known = " or ".join(CLIENTS)
            raise BrimfulError(f"Not a client: {preview(self.client, 40)!r}. Write {known}.")

    def span(self) -> tuple[float | None, float | None]:
        """The first moment within the dates, and the first one after them."""
        if self.since and self.until and self.since > self.until:
            raise BrimfulError(
                f"The dates are the wrong way round: {self.since} is after {self.until}"
            )
        return _midnight(self.since), _midnight(self.until, 1)


def parse_day(text: str) -> date:
    """The first day of what `parse_days` reads."""
    return parse_days(text)[0]


def parse_last_day(text: str) -> date:
    return parse_days(text)[1]


def parse_days(text: str) -> tuple[date, date]:
    """The first and last day of a day or a month.

    It reads 2026-12-24 and 2026-12 (also with / or . between), today, yesterday, 7d for a week ago,
    this-month and last-month.
    """
    with suppress(ValueError, OverflowError):
        first, last = _days(text.strip().lower())
        if 2000 <= first.year < 3000:
            return first, last
    raise BrimfulError(f"Not a date: {preview(text, 40)!r}. Write {DATE_FORMS}.")


def _days(word: str) -> tuple[date, date]:
    today = date.today()
    if word == "this-month":
        return month_of(today)
    if word == "last-month":
        return month_of(today.replace(day=1) - timedelta(1))
    ago = {"today": "0d", "yesterday": "1d"}.get(word, word)
    parts = word.replace("/", "-").replace(".", "-").split("-")
    if ago.endswith("d") and ago[:-1].isdigit():
        day = today - timedelta(int(ago[:-1]))
    elif len(parts) == 2 and parts[1].isdigit():
        return month_of(date(int(parts[0]), int(parts[1]), 1))
    else:
        day = date(*map(int, parts)) if len(parts) == 3 else date.fromisoformat(word)
    return day, day


def month_of(day: date) -> tuple[date, date]:
    first = day.replace(day=1)
    return first, (first + timedelta(31)).replace(day=1) - timedelta(1)


def _midnight(day: date | None, later: int = 0) -> float | None:
    return (
        datetime.combine(day + timedelta(later), datetime.min.time()).timestamp() if day else None
    )
