"""Desktop notifications, and whether each was shown.

On Linux they go straight to the daemon. Qt's own way needs a tray, hides the pie, and never says
that it failed.
"""

import html
import logging
import sys
from collections.abc import Callable, Container
from contextlib import suppress
from functools import partial

from msgspec import Struct
from PySide6.QtCore import QObject, QSocketNotifier, Signal
from PySide6.QtWidgets import QSystemTrayIcon

from brimful import paths

log = logging.getLogger(__name__)
_NAME = "org.freedesktop.Notifications"
_REMEMBERED = 200
Answer = Callable[[bool], object]  # hears, once, whether a notification was shown


class Notification(Struct, frozen=True, kw_only=True):
    title: str
    body: str
    session_id: str | None = None  # what a click opens
    urgent: bool = False  # it stays until it is closed or withdrawn
    retry: bool = False  # the daemon has failed to show it before


class _Daemon(QObject):
    """The freedesktop.org notification service. Every call returns at once."""

    clicked = Signal(object)

    def __init__(self) -> None:
        from jeepney import MatchRule, message_bus
        from jeepney.io.blocking import open_dbus_connection

        super().__init__()
        self._bus = open_dbus_connection()
        self._bus.send(
            message_bus.AddMatch(MatchRule(type="signal", interface=_NAME, member="ActionInvoked"))
        )
        self._asked: dict[int, tuple[Notification, Answer]] = {}
        # By the daemon's bus name too, since a restarted one counts from 1 again.
        self._shown: dict[tuple[str, int], Notification] = {}
        self._socket = QSocketNotifier(self._bus.sock.fileno(), QSocketNotifier.Type.Read, self)
        self._socket.activated.connect(self._receive)

    def send(self, notification: Notification, answer: Answer) -> None:
        urgency = 2 if notification.urgent else 1
        hints = {"urgency": ("y", urgency), "desktop-entry": ("s", "brimful")}
        icon = str(paths.resource("brimful.svg"))
        markup = html.escape(notification.body, quote=False)
        arguments = ("Brimful", 0, icon, notification.title, markup, ["default", "Open"], hints, -1)
        self._asked[self._call("Notify", "susssasa{sv}i", arguments)] = notification, answer

    def withdraw(self, unwanted: Callable[[Notification], bool]) -> None:
        for sender, number in [id for id, shown in self._shown.items() if unwanted(shown)]:
            del self._shown[sender, number]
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
                notification, answer = asked
                if shown := message.header.message_type is not MessageType.error:
                    self._shown[sender, message.body[0]] = notification
                    self._shown = dict(list(self._shown.items())[-_REMEMBERED:])
                answer(shown)
            elif (
                fields.get(HeaderFields.member) == "ActionInvoked"
                and (sender, message.body[0]) in self._shown
            ):
                self.clicked.emit(self._shown[sender, message.body[0]].session_id)

    def close(self) -> None:
        self._socket.setEnabled(False)
        self._bus.close()
        while self._asked:
            _, (_, answer) = self._asked.popitem()
            answer(False)


class Notifier(QObject):
    clicked = Signal(object)  # a session's id, or None

    def __init__(self, tray: QSystemTrayIcon) -> None:
        super().__init__()
        self._tray = tray
        self._daemon: _Daemon | None = None
        self._last: str | None = None
        tray.messageClicked.connect(lambda: self.clicked.emit(self._last))

    def notify(self, notification: Notification, answer: Answer = lambda shown: None) -> None:
        if sys.platform == "linux":
            self._through_daemon(notification, partial(self._answered, notification, answer))
        else:
            answer(self._through_tray(notification))

    def _through_daemon(self, notification: Notification, answer: Answer) -> None:
        for _ in range(2):  # the bus may have been restarted
            try:
                self._connected().send(notification, answer)
                return
            except (OSError, KeyError, ValueError, RuntimeError) as error:
                if not notification.retry:
                    log.warning("No notification service: %s", type(error).__name__)
                self.close()
        answer(False)

    def _answered(self, notification: Notification, answer: Answer, shown: bool) -> None:
        # Some trays can draw a balloon, and others pass it to the missing daemon. Qt does not say
        # which, so a balloon is tried once and does not count as shown.
        if not (shown or notification.retry):
            self._through_tray(notification)
        answer(shown)

    def _through_tray(self, notification: Notification) -> bool:
        if able := self._tray.isSystemTrayAvailable() and self._tray.supportsMessages():
            self._last = notification.session_id
            self._tray.showMessage(notification.title, notification.body, self._tray.icon())
        return able

    def withdraw(self, keep: Container[str | None]) -> None:
        """An urgent notification stays until it is closed: close all but these sessions'."""
        if self._daemon:
            with suppress(OSError):
                self._daemon.withdraw(lambda shown: shown.urgent and shown.session_id not in keep)

    def _connected(self) -> _Daemon:
        if self._daemon is None:
            self._daemon = _Daemon()
            self._daemon.clicked.connect(self.clicked)
        return self._daemon

    def close(self) -> None:
        if daemon := self._daemon:
            self._daemon = None
            daemon.close()
