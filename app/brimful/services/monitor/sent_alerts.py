"""Sends each alert once: across restarts, and across the tray and the hooks."""

from brimful.errors import StoreError
from brimful.model.alert import CLUE, Alert
from brimful.services.workspace import Workspace
from brimful.store.alerts import claim_alert, last_alert


class SentAlerts:
    """A `channel` other than the tray's keeps a record of its own."""

    def __init__(self, workspace: Workspace, channel: str = "") -> None:
        self._workspace, self._channel = workspace, channel
        self._sent: dict[str, set[tuple[str, int | None]]] = {}

    def is_new(self, alert: Alert, now: float) -> bool:
        """True the first time. If the ledger fails, a warning is still sent, and only once."""
        ledger, session = self._workspace.ledger, "" if alert.shared else alert.session_id
        sent = self._sent.setdefault(session, set())
        if (alert.key, alert.limit) in sent:
            return False
        sent.update((key, alert.limit) for key in (alert.key, *alert.covers))
        try:
            if alert.key.startswith(CLUE):
                gap = self._workspace.settings.notifications.clue_gap_minutes * 60
                if now - last_alert(ledger, session, self._channel + CLUE) < gap:
                    return False
            keys = [self._channel + key for key in (alert.key, *alert.covers)]
            return claim_alert(ledger, session, keys, alert.limit, now)
        except StoreError:
            return True

    def drop(self, session_id: str) -> None:
        self._sent.pop(session_id, None)
