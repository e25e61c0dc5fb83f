"""One Brimful for each user and BRIMFUL_HOME: a second launch raises the first."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QThread, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from brimful import paths

_TRIES = 30


def _address() -> str:
    """Short, since a socket's path may have only about a hundred bytes."""
    name = "brimful-" + hashlib.sha256(bytes(paths.state_file("lock"))).hexdigest()[:16]
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    return f"{runtime}/{name}" if runtime and Path(runtime).is_dir() else name


class Instance(QObject):
    raised = Signal()

    def __init__(self) -> None:
        super().__init__()
        lock = paths.state_file("lock")
        with suppress(OSError):
            paths.make_private(lock.parent)
        self._lock = QLockFile(str(lock))
        self._lock.setStaleLockTime(0)  # stale only once its process has gone
        self._server = QLocalServer(self)

    def claim(self, raise_other: bool = True) -> bool:
        """Become the running Brimful, or else give False. A disk that takes no lock stops nobody."""
        if self._lock.tryLock(0) or self._lock.error() != QLockFile.LockError.LockFailedError:
            QLocalServer.removeServer(_address())
            self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
            self._server.newConnection.connect(self._answer)
            self._server.listen(_address())
            return True
        for _ in range(_TRIES if raise_other else 0):  # the other may still be starting
            socket = QLocalSocket()
            socket.connectToServer(_address())
            if socket.waitForConnected(100):
                break
            QThread.msleep(100)
        return False

    def _answer(self) -> None:
        """Connecting is the whole message."""
        while self._server.hasPendingConnections():
            self._server.nextPendingConnection().deleteLater()
        self.raised.emit()

    def release(self) -> None:
        self._server.close()
        self._lock.unlock()
