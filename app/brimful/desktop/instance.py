"""One Brimful for each user and BRIMFUL_HOME: a second launch raises the first.

The message is a write to a file in Brimful's own folder. A socket would need Qt's network module,
which costs the idle tray several megabytes.
"""

import os
from contextlib import suppress

from PySide6.QtCore import QFileSystemWatcher, QLockFile, QObject, QTimer, Signal

from brimful import paths

_POLL_MS = 1_000


class Instance(QObject):
    raised = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._bell = paths.state_file("bell")
        with suppress(OSError):
            paths.make_private(self._bell.parent)
            self._bell.touch(0o600)
        self._heard = self._rung()
        self._lock = QLockFile(str(paths.state_file("lock")))
        self._lock.setStaleLockTime(0)  # stale only once its process has gone

    def _rung(self) -> bytes:
        with suppress(OSError):
            return self._bell.read_bytes()
        return b""

    def claim(self, raise_other: bool = True) -> bool:
        """Become the running Brimful, or give False. A disk that takes no lock stops nobody."""
        if not self._lock.tryLock(0) and self._lock.error() == QLockFile.LockError.LockFailedError:
            if raise_other:
                self._bell.write_bytes(os.urandom(8))
            return False
        watcher = QFileSystemWatcher(self)
        watcher.fileChanged.connect(self._listen)
        if not (self._bell.exists() and watcher.addPath(str(self._bell))):
            timer = QTimer(self, interval=_POLL_MS)
            timer.timeout.connect(self._listen)
            timer.start()
        QTimer.singleShot(0, self, self._listen)  # it may have rung while we were starting
        return True

    def _listen(self) -> None:
        if (rung := self._rung()) and rung != self._heard:
            self._heard = rung
            self.raised.emit()

    def release(self) -> None:
        self._lock.unlock()
