"""Brimful shows how close each session of a coding agent is to auto-compact, and why.

>>> import brimful
>>> for session in brimful.sessions(since="7d"):  # doctest: +SKIP
...     print(session.name, brimful.report(session).status.headline)
"""

__version__ = "0.2.0"
__all__ = [
    "BrimfulError", "Cost", "Report", "Session", "Status", "cost", "report", "sessions", "status",
]  # fmt: skip

# The status line starts here many times a minute, so nothing is imported until it is asked for.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from brimful.api import (
        BrimfulError,
        Cost,
        Report,
        Session,
        Status,
        cost,
        report,
        sessions,
        status,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from brimful import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
