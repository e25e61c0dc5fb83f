"""Times in transcripts."""

from datetime import datetime

_LAST_TIME = 4e9  # later than this is a broken clock, and overflows date libraries


def seconds(timestamp: str | None) -> float | None:
    """A timestamp as seconds since the epoch."""
    try:
        moment = datetime.fromisoformat(timestamp or "").timestamp()
    except (ValueError, OverflowError, OSError):
        return None
    return moment if 86_400 < moment < _LAST_TIME else None
