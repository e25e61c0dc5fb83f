"""The days, weeks and months that history is cut into. All are local."""

from datetime import date, timedelta

from brimful.services.history.filter import month_of

PERIODS = ("day", "week", "month")


def key_of(period: str, day: date) -> str:
    """2026-12-24 for a day, the date of its Monday for a week, and 2026-12 for a month."""
    if period == "week":
        day -= timedelta(day.weekday())
    return f"{day:%Y-%m}" if period == "month" else day.isoformat()


def days_of(period: str, key: str) -> tuple[date, date]:
    """The first and the last day of the period with this key."""
    if period == "month":
        return month_of(date.fromisoformat(f"{key}-01"))
    first = date.fromisoformat(key)
    return first, first + timedelta(6 if period == "week" else 0)


def before(first: date, last: date) -> tuple[date, date]:
    """The period to compare these days with.

    Days that start a month are compared with the same days of earlier months, and a week so far
    with the same days of the week before. Any others are compared with as many days just before.
    """
    today = date.today()
    whole = last == month_of(last)[1]
    if first.day == 1 and (whole or last == today):
        months = month_number(last) - month_number(first) + 1
        start, end = _months_back(first, months), _months_back(last, months)
        return start, month_of(end)[1] if whole else end
    days = (last - first).days + 1
    shift = timedelta(max(days, 7) if first.weekday() == 0 and first < last == today else days)
    return first - shift, last - shift


def month_number(day: date) -> int:
    return 12 * day.year + day.month - 1


def _months_back(day: date, months: int) -> date:
    year, month = divmod(month_number(day) - months, 12)
    last = month_of(date(year, month + 1, 1))[1]
    return last.replace(day=min(day.day, last.day))


def label(first: date, last: date) -> str:
    if (first, last) == month_of(first):
        return f"{first:%B %Y}"
    return first.isoformat() if first == last else f"{first} to {last}"
