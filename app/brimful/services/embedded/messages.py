"""The warnings that a hook shows in the terminal."""

import time
from collections.abc import Iterator

from msgspec.structs import replace

from brimful import formats
from brimful.analysis.meter import alerts
from brimful.clients.claude.payloads import Payload
from brimful.errors import StoreError
from brimful.model.alert import Alert
from brimful.model.status import ADVICE, Level, Status
from brimful.services.embedded import caller
from brimful.services.monitor.sent_alerts import SentAlerts
from brimful.services.workspace import Workspace
from brimful.settings import Notifications, Settings

_CHANNEL = "hook:"


def _alerts(status: Status, settings: Settings) -> Iterator[Alert]:
    # Switching a desktop notification off leaves its message on: `hooks.messages` is for that.
    settings = replace(settings, notifications=Notifications())
    notice = f"{Level.NOTICE}:{status.cycle}"
    if alert := alerts.level_alert(status, settings):
        title = alert.title.removeprefix(f"{status.name}: ")
        yield replace(alert, title=title, covers=(*alert.covers, notice))
    elif status.level is Level.NOTICE:
        title = f"{formats.percent(status.fill)} of the limit"
        body = f"{status.context} of {status.limit}. {ADVICE[status.level]}"
        yield Alert(status.session_id, notice, title, body, limit=status.limit.tokens)
    if alert := alerts.habits_alert(status, settings):
        yield replace(alert, title=alert.title.removeprefix(f"{status.name}: "))


def _can_remember(workspace: Workspace) -> bool:
    try:
        with workspace.ledger.transaction():
            return True
    except StoreError:
        return False


def due(workspace: Workspace, payload: Payload) -> str:
    meter, caught_up = caller.read_meter(workspace, caller.place_of(workspace, payload), flags=True)
    due = list(_alerts(meter.status(), workspace.settings)) if caught_up else []
    # A message that the ledger cannot note would repeat after every tool call.
    if not due or not (payload.event == "Stop" or _can_remember(workspace)):
        return ""
    notices, now = SentAlerts(workspace, _CHANNEL), time.time()
    return "\n".join(f"Brimful: {a.title}. {a.body}" for a in due if notices.is_new(a, now))
