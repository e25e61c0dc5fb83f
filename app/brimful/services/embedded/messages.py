"""The warnings that a hook shows in the terminal."""

import time
from collections.abc import Iterator

from msgspec.structs import replace

from brimful import clients
from brimful.analysis.meter import alerts
from brimful.model.alert import Alert
from brimful.model.status import Level, Status
from brimful.model.words import Words
from brimful.services.embedded import caller
from brimful.services.monitor.sent_alerts import LOOK_BACK, SentAlerts
from brimful.services.workspace import Place, Workspace
from brimful.settings import Notifications, Settings
from brimful.store.shown_alerts import HOOK


def _alerts(status: Status, settings: Settings, words: Words) -> Iterator[Alert]:
    # Switching a desktop notification off leaves its message on: `hooks.messages` is for that.
    settings = replace(settings, notifications=Notifications())
    notice = f"{Level.NOTICE}:{status.cycle}"
    if alert := alerts.level_alert(status, settings):
        yield replace(alert, title=status.fill_text, covers=(*alert.covers, notice))
    elif status.level is Level.NOTICE:
        yield Alert(
            session_id=status.session_id,
            key=notice,
            title=status.fill_text,
            body=f"{status.context} of {status.limit}. {status.advice}",
            mark=alerts.mark_of(status),
        )
    if alert := alerts.habits_alert(status, settings, words):
        yield replace(alert, title=alert.title.removeprefix(f"{status.label}: "))


def due(workspace: Workspace, place: Place, whole: bool) -> str:
    """A message is given only if it could be recorded, or it would follow every tool call."""
    meter, caught_up = caller.read_meter(workspace, place, flags=True, whole=whole)
    if not caught_up:
        return ""
    status, sent, now = meter.status(), SentAlerts(workspace, HOOK), time.time()
    called_for = _alerts(status, workspace.settings, clients.named(place.source.client).words)
    new = sent.due(called_for, status, meter.reading.thread.recent(LOOK_BACK), now)
    return "\n".join(f"Brimful: {a.title}. {a.body}" for a in new if sent.claim(a, now))
