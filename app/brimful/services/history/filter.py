"""Narrows history to a project and to some days."""

from datetime import date, datetime, timedelta

from msgspec import Struct

from brimful.errors import BrimfulError
from brimful.redact import preview


class Filter(Struct, frozen=True):
    """Dates are local days, and both count."""

    project: str | None = None  # its name or its folder
    since: date | None = None
    until: date | None = None

    def span(self) -> tuple[float | None, float | None]:
        """The first moment within the dates, and the first one after them."""
        if self.since and self.until and self.since > self.until:
            raise BrimfulError(
                f"The dates are the wrong way round: {self.since} is after {self.until}"
            )
        return _midnight(self.since), _midnight(self.until, 1)


def parse_day(text: str) -> date:
    """2026-12-24 (also with / or . between), today, yesterday, or 7d for a week ago."""
    word = text.strip().lower()
    ago = {"today": "0d", "yesterday": "1d"}.get(word, word)
    try:
        if ago.endswith("d") and ago[:-1].isdigit():
            day = date.today() - timedelta(int(ago[:-1]))
        else:
            parts = word.replace("/", "-").replace(".", "-").split("-")
            day = date(*map(int, parts)) if len(parts) == 3 else date.fromisoformat(word)
        if 2000 <= day.year < 3000:
            return day
    except (ValueError, OverflowError):
        pass
    raise BrimfulError(
        f"Not a date: {preview(text, 40)!r}. Write YYYY-MM-DD, today, yesterday or 7d."
    )


def _midnight(day: date | None, later: int = 0) -> float | None:
    return (
        datetime.combine(day + timedelta(later), datetime.min.time()).timestamp() if day else None
    )
