"""`sessions --live`: the sessions that are running, most urgent first."""

import time
from typing import Any

from msgspec import to_builtins

from brimful.cli import output
from brimful.cli.options import Arguments, limit_of
from brimful.formats import short_id
from brimful.model.now import LiveRow
from brimful.services.history.history import Filter, History, Session
from brimful.services.session import live
from brimful.services.session.focus import WayBack, way_back

_CSV = (
    "session_id", "client", "project_name", "title", "state", "since", "asks", "fill", "level",
    "folder", "resume",
)  # fmt: skip


def _fields(row: LiveRow, known: Session | None, back: WayBack) -> dict[str, Any]:
    """What `sessions` gives of any session, and the present state of this one."""
    status = row.status
    present = ("session_id", "client", "title", "project_name", "live", "fill", "level")
    return {
        **(to_builtins(known) if known else {}),
        **{name: getattr(status, name) for name in (*present, "context", "limit", "runway")},
        **to_builtins(row.attention),
        "group": row.group.name.lower(),
        "folder": back.folder,
        "resume": back.resume,
    }


def show(arguments: Arguments, past: History) -> None:
    known = {session.session_id: session for session in past.sessions}
    filtered = past.filter != Filter()
    rows = [r for r in live.read_rows(past.workspace) if r[0].session_id in known or not filtered]
    rows = rows[: limit_of(arguments)]
    if arguments.json or arguments.csv:
        found = [_fields(row, known.get(row.session_id), way_back(place)) for row, place in rows]
        if arguments.json:
            output.print_json(found)
        else:
            output.print_csv((each | {"since": output.iso(each["since"])} for each in found), _CSV)
    elif rows:
        now, mixed = time.time(), len({row.product for row, _ in rows}) > 1
        output.table(
            ["Id", *(["Client"] if mixed else []), "*Session", ">Fill", "*State", ">?Time"],
            [
                (
                    short_id(r.session_id),
                    *([r.product] if mixed else []),
                    r.label,
                    r.fill_text,
                    r.state_text,
                    r.time_text(now) or "",
                )
                for r, _ in rows
            ],
        )
    else:
        print("No session is running.")
