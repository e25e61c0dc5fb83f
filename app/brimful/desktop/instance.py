"""One Brimful for each user, machine and BRIMFUL_HOME. A second launch hands over to the first.

Its message is a line added to a file, the bell, in Brimful's own folder. A socket would need Qt's
network module, which costs the idle tray several megabytes.
"""

import json
import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QLockFile, QObject, QSysInfo, QTimer, Signal

from brimful import paths
from brimful.errors import BrimfulError

_POLL_MS = 1_000


def _own_file(name: str) -> Path:
    """Each machine has its own, since several can share a home folder."""
    machine = bytes(QSysInfo.machineUniqueId().data()) or QSysInfo.machineHostName().encode()
    return paths.state_file(f"{name}-{zlib.crc32(machine):08x}")


class Instance(QObject):
    raised = Signal()
    handed = Signal(object)  # the roots that another launch would have watched

    def __init__(self) -> None:
        super().__init__()
        self._bell = _own_file("bell")
        with suppress(OSError):
            paths.make_private(self._bell.parent)
            self._bell.touch(0o600)
        self._heard = set(self._messages())
        self._lock = QLockFile(str(_own_file("lock")))
        self._lock.setStaleLockTime(0)  # stale only once its process has gone

    def _messages(self) -> list[bytes]:
        with suppress(OSError):
            return self._bell.read_bytes().splitlines()
        return []

    def _is_taken(self) -> bool:
        """Try to take the lock. A disk that takes no lock stops nobody."""
        failed = not self._lock.tryLock(0)
        return failed and self._lock.error() == QLockFile.LockError.LockFailedError

    def claim(self) -> bool:
        """Become the running Brimful, or give False."""
        # The system lets a lock file be removed only if no process holds it, whatever it says.
        if self._is_taken() and (not self._lock.removeStaleLockFile() or self._is_taken()):
            return False
        watcher = QFileSystemWatcher(self)
        watcher.fileChanged.connect(self._listen)
        if not (self._bell.exists() and watcher.addPath(str(self._bell))):
            timer = QTimer(self, interval=_POLL_MS)
            timer.timeout.connect(self._listen)
            timer.start()
        QTimer.singleShot(0, self, self._listen)  # it may have rung while we were starting
        return True

    def ring(self, roots: Iterable[Path], raise_it: bool) -> None:
        """Have the running Brimful watch these roots too, and perhaps show its window."""
        message = {"id": os.urandom(8).hex(), "roots": list(map(str, roots)), "raise": raise_it}
        try:
            with self._bell.open("ab") as stream:
                stream.write(b"\n" + json.dumps(message).encode())
        except OSError as error:
            raise BrimfulError(
                f"Brimful is already running, and cannot be reached through {self._bell}: "
                f"{error.strerror}"
            ) from error

    def _listen(self) -> None:
        for line in self._messages():
            if line not in self._heard:
                self._heard.add(line)
                with suppress(ValueError, KeyError, TypeError):  # empty, or half written
                    message = json.loads(line)
                    self.handed.emit([Path(root) for root in message["roots"]])
                    if message["raise"]:
                        self.raised.emit()

    def release(self) -> None:
        with suppress(OSError):
            self._bell.write_bytes(b"")
        self._lock.unlock()
