"""How figures read, the same in every interface."""

import re
import time

UNKNOWN = "—"


def tokens(count: float | None, estimated: bool = False) -> str:
    """611, 9.9k, 312k, 1.0m. Estimates carry a tilde."""
    if count is None:
        return UNKNOWN
    size = abs(count)
    if size < 999.5:
        text = f"{count:.0f}"
    elif size < 99_950:
        text = f"{count / 1e3:.1f}k"
    elif size < 999_500:
        text = f"{count / 1e3:.0f}k"
    else:
        text = f"{count / 1e6:.1f}m" if size < 999_950_000 else f"{count / 1e9:.1f}b"
    return "~" + text if estimated else text


def parse_tokens(text: str | None) -> int | None:
    """150000, 200k, 1.5m or 200,000."""
    match = re.fullmatch(
        r"\s*([0-9]{1,12}(?:,[0-9]{3}){0,3}(?:\.[0-9]{1,3})?) ?([km]?)\s*", (text or "").lower()
    )
    if not match:
        return None
    return round(float(match[1].replace(",", "")) * {"": 1, "k": 1e3, "m": 1e6}[match[2]])


def percent(share: float | None) -> str:
    """Rounded down, so that 85% never shows before the level that starts there."""
    return UNKNOWN if share is None else f"{int(share * 100 + 1e-9)}%"


def dollars(usd: float | None) -> str:
    if usd is None:
        return UNKNOWN
    return "<$0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    if seconds < 59.5:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 48 * 3600 else f"{seconds / 86400:.0f} days"


def ago(seconds: float) -> str:
    return "just now" if seconds < 59.5 else f"{duration(seconds)} ago"


def moment(seconds: float | None, pattern: str = "%Y-%m-%d %H:%M") -> str:
    """In local time."""
    return UNKNOWN if seconds is None else time.strftime(pattern, time.localtime(seconds))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def short_id(session_id: str) -> str:
    """Enough of an id to find its session by. A version 7 UUID starts with its time."""
    return session_id[: 13 if session_id[13:15] == "-7" else 8]


def basename(path: str) -> str:
    """The last part of a path from any system: transcripts travel between them."""
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2] or path


def label(project: str | None, title: str | None, session_id: str) -> str:
    """How a session is named: its project first, then its title."""
    return " · ".join(filter(None, (project, title or short_id(session_id))))


def pie(fill: float | None) -> str:
    """The pie in one character."""
    if fill is None:
        return "◌"
    return "●" if fill >= 0.95 else "○◔◑◕"[min(3, int(fill * 4 + 0.5))]
