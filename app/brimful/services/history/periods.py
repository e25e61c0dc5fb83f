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
