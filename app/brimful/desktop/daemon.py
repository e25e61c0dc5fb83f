"""What a notification is, and how Linux's notification service is told of one."""

import html
import os
from collections.abc import Callable
from enum import StrEnum
from functools import partial
from typing import Any

from msgspec import Struct
from PySide6.QtCore import QObject, QSocketNotifier, Signal
from PySide6.QtGui import QImage

from brimful import paths
from brimful.desktop import pie

_NAME = "org.freedesktop.Notifications"
_REMEMBERED = 200
_PIE_SIZE = 64
Answer = Callable[[bool], object]  # hears, once, whether a notification was shown


class Click(StrEnum):
    """What a click can do. Each value is a button's text."""

    OPEN = "Open"
    GO_TO = "Go to"
    PANEL = "Show all"


class Notification(Struct, frozen=True, kw_only=True):
    title: str
    body: str
    session_id: str | None = None
    actions: tuple[Click, ...] = (Click.OPEN,)  # a click on the text does the first
    look: pie.Look | None = None  # without a pie, it carries the app's icon
    tag: str = ""  # it takes the place of an open one with the same tag
    urgent: bool = False  # it stays until it is closed or withdrawn
    retry: bool = False  # the daemon has failed to show it before


def _image(look: pie.Look) -> tuple[str, object]:
    image = pie.pixmap(look, _PIE_SIZE).toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = bytes(image.constBits())
    return "(iiibiiay)", (_PIE_SIZE, _PIE_SIZE, image.bytesPerLine(), True, 8, 4, pixels)


class Daemon(QObject):
    """The freedesktop.org notification service. Every call returns at once."""

    clicked = Signal(object, object)  # an Action, and a session's id or None

    def __init__(self) -> None:
        from jeepney import MatchRule, message_bus
        from jeepney.io.blocking import open_dbus_connection

        super().__init__()
        self._bus = open_dbus_connection()
        self._bus.send(message_bus.AddMatch(MatchRule(type="signal", interface=_NAME)))
        self._replies: dict[int, tuple[Callable[[str, Any], object], Answer]] = {}
        # By the daemon's bus name too, since a restarted one counts from 1 again.
        self._shown: dict[tuple[str, int], Notification] = {}
        self._socket = QSocketNotifier(self._bus.sock.fileno(), QSocketNotifier.Type.Read, self)
        self._socket.activated.connect(self._receive)

    def send(self, notification: Notification, answer: Answer) -> None:
        """The daemon is asked each time what it can do, since another may have taken its place."""
        serial = self._call("GetCapabilities", "", ())
        self._replies[serial] = partial(self._notify, notification, answer), answer

    def _notify(self, notification: Notification, answer: Answer, to: str, able: list[str]) -> None:
        urgency = 2 if notification.urgent else 1
        hints: dict[str, object] = {"urgency": ("y", urgency), "desktop-entry": ("s", "brimful")}
        icon, body = str(paths.resource("brimful.svg")), notification.body
        if notification.look:
            icon, hints["image-data"] = "", _image(notification.look)
        if "body-markup" in able:
            body = html.escape(body, quote=False)
        actions = ["default", notification.actions[0]]
        if notification.session_id:
            actions += [word for action in notification.actions for word in (action.name, action)]
        replaced = next((n for owner, n in self._tagged(notification.tag) if owner == to), 0)
        arguments = ("Brimful", replaced, icon, notification.title, body, actions, hints, -1)
        serial = self._call("Notify", "susssasa{sv}i", arguments, to)
        self._replies[serial] = partial(self._notified, notification, answer), answer

    def _notified(self, notification: Notification, answer: Answer, by: str, number: int) -> None:
        self._shown[by, number] = notification
        self._shown = dict(list(self._shown.items())[-_REMEMBERED:])
        answer(True)

    def _tagged(self, tag: str) -> list[tuple[str, int]]:
        return [id for id, shown in self._shown.items() if tag and shown.tag == tag]

    def is_open(self, tag: str) -> bool:
        return bool(self._tagged(tag))

    def withdraw(self, unwanted: Callable[[Notification], bool]) -> None:
        for sender, number in [id for id, shown in self._shown.items() if unwanted(shown)]:
            del self._shown[sender, number]
            self._call("CloseNotification", "u", (number,), sender)

    def _call(self, method: str, signature: str, arguments: object, to: str = _NAME) -> int:
        from jeepney import DBusAddress, new_method_call

        service = DBusAddress("/org/freedesktop/Notifications", to, _NAME)
        serial: int = next(self._bus.outgoing_serial)
        self._bus.send(new_method_call(service, method, signature or None, arguments), serial)
        return serial

    def _receive(self) -> None:
        while True:
            try:
                self._hear(self._bus.receive(timeout=0))
            except TimeoutError:
                return
            except OSError:
                self.close()
                return

    def _hear(self, message: Any) -> None:
        from jeepney import HeaderFields, MessageType

        fields, body = message.header.fields, message.body
        sender, serial = fields.get(HeaderFields.sender), fields.get(HeaderFields.reply_serial)
        if serial in self._replies:
            then, answer = self._replies[serial]
            if message.header.message_type is MessageType.error:
                answer(False)
            else:
                then(sender, body[0])
            del self._replies[serial]  # only now, so that `close` answers it if `then` fails
        elif fields.get(HeaderFields.interface) == _NAME and (sender, body[0]) in self._shown:
            self._signalled(fields[HeaderFields.member], (sender, body[0]), body[1])

    def _signalled(self, signal: str, id: tuple[str, int], value: Any) -> None:
        shown = self._shown[id]
        if signal == "ActivationToken":  # Qt shows it to Wayland when it next activates a window
            os.environ["XDG_ACTIVATION_TOKEN"] = value
        elif signal == "ActionInvoked":
            self.clicked.emit(Click.__members__.get(value, shown.actions[0]), shown.session_id)
        elif signal == "NotificationClosed":
            del self._shown[id]

    def close(self) -> None:
        self._socket.setEnabled(False)
        self._bus.close()
        while self._replies:
            _, (_, answer) = self._replies.popitem()
            answer(False)
