"""Desktop notifications. On Linux they go straight to the daemon, which Qt's own way cannot do
without a tray, and without hiding the pie.
"""

import html
import logging
import sys
from collections.abc import Container
from contextlib import suppress
from typing import Any

from PySide6.QtCore import QObject, QSocketNotifier, Signal
from PySide6.QtWidgets import QSystemTrayIcon

from brimful import paths

log = logging.getLogger(__name__)
_NAME = "org.freedesktop.Notifications"
_REMEMBERED = 200


class _Daemon(QObject):
    """The freedesktop.org notification service. Every call returns at once."""

    clicked = Signal(object)
    refused = Signal(object)  # the arguments of `send`

    def __init__(self) -> None:
        from jeepney import MatchRule, message_bus
        from jeepney.io.blocking import open_dbus_connection

        super().__init__()
        self._bus = open_dbus_connection()
        self._bus.send(
            message_bus.AddMatch(MatchRule(type="signal", interface=_NAME, member="ActionInvoked"))
        )
        self._asked: dict[int, tuple[Any, ...]] = {}
        # By the daemon's bus name too, since a restarted one counts from 1 again.
        self._shown: dict[tuple[str, int], str | None] = {}
        self._urgent: dict[str | None, tuple[str, int]] = {}
        self._socket = QSocketNotifier(self._bus.sock.fileno(), QSocketNotifier.Type.Read, self)
        self._socket.activated.connect(self._receive)

    def send(self, title: str, body: str, session_id: str | None, urgent: bool) -> None:
        hints = {"urgency": ("y", 2 if urgent else 1), "desktop-entry": ("s", "brimful")}
        icon, markup = str(paths.resource("brimful.svg")), html.escape(body, quote=False)
        arguments = ("Brimful", 0, icon, title, markup, ["default", "Open"], hints, -1)
        self._asked[self._call("Notify", "susssasa{sv}i", arguments)] = (
            title,
            body,
            session_id,
            urgent,
        )

    def withdraw(self, keep: Container[str | None]) -> None:
        for session_id in [id for id in self._urgent if id not in keep]:
            sender, number = self._urgent.pop(session_id)
            self._call("CloseNotification", "u", (number,), sender)

    def _call(self, method: str, signature: str, arguments: object, to: str = _NAME) -> int:
        from jeepney import DBusAddress, new_method_call

        service = DBusAddress("/org/freedesktop/Notifications", to, _NAME)
        serial: int = next(self._bus.outgoing_serial)
        self._bus.send(new_method_call(service, method, signature, arguments), serial)
        return serial

    def _receive(self) -> None:
        from jeepney import HeaderFields, MessageType

        while True:
            try:
                message = self._bus.receive(timeout=0)
            except TimeoutError:
                return
            except OSError:
                self.close()
                return
            fields = message.header.fields
            sender = fields.get(HeaderFields.sender)
            if asked := self._asked.pop(fields.get(HeaderFields.reply_serial), None):
                if message.header.message_type is MessageType.error:
                    self.refused.emit(asked)
                else:
                    self._shown[sender, message.body[0]] = asked[2]
                    if asked[3]:
                        self._urgent[asked[2]] = sender, message.body[0]
                    self._shown = dict(list(self._shown.items())[-_REMEMBERED:])
            elif (
                fields.get(HeaderFields.member) == "ActionInvoked"
                and (sender, message.body[0]) in self._shown
            ):
                self.clicked.emit(self._shown[sender, message.body[0]])

    def close(self) -> None:
        self._socket.setEnabled(False)
        self._bus.close()


class Notifier(QObject):
    clicked = Signal(object)  # a session's id, or None

    def __init__(self, tray: QSystemTrayIcon) -> None:
        super().__init__()
        self._tray = tray
        self._daemon: _Daemon | None = None
        self._last: str | None = None
        tray.messageClicked.connect(lambda: self.clicked.emit(self._last))

    def notify(
        self, title: str, body: str, session_id: str | None = None, urgent: bool = False
    ) -> None:
        for _ in range(2 if sys.platform == "linux" else 0):  # the bus may have been restarted
            try:
                self._connected().send(title, body, session_id, urgent)
                return
            except (OSError, KeyError, ValueError, RuntimeError) as error:
                log.warning("No notification service: %s", type(error).__name__)
                self.close()
        self._through_tray((title, body, session_id, urgent))

    def withdraw(self, keep: Container[str | None]) -> None:
        """An urgent notification stays until it is closed: close all but these sessions'."""
        if self._daemon:
            with suppress(OSError):
                self._daemon.withdraw(keep)

    def _connected(self) -> _Daemon:
        if self._daemon is None:
            self._daemon = _Daemon()
            self._daemon.clicked.connect(self.clicked)
            self._daemon.refused.connect(self._through_tray)
        return self._daemon

    def _through_tray(self, asked: tuple[str, str, str | None, bool]) -> None:
        title, body, self._last, _ = asked
        self._tray.showMessage(title, body, self._tray.icon())

    def close(self) -> None:
        if self._daemon:
            self._daemon.close()
            self._daemon = None
