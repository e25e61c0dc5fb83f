"""Remembers the window's size and its splitters."""

from contextlib import suppress

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QSplitter, QWidget

from brimful import paths


def _file() -> QSettings:
    return QSettings(str(paths.state_file("window.ini")), QSettings.Format.IniFormat)


def restore(widget: QWidget) -> None:
    """Call it for each part of the window once that has been built."""
    saved = _file()
    if widget.isWindow() and isinstance(geometry := saved.value("geometry"), QByteArray):
        widget.restoreGeometry(geometry)
    for splitter in widget.findChildren(QSplitter):
        if isinstance(state := saved.value(f"splitters/{splitter.objectName()}"), QByteArray):
            splitter.restoreState(state)


def save(window: QWidget) -> None:
    with suppress(OSError):
        paths.make_private(paths.state_file("window.ini").parent)
    saved = _file()
    saved.setValue("geometry", window.saveGeometry())
    for splitter in window.findChildren(QSplitter):
        if all(splitter.sizes()):  # one that was never shown has none
            saved.setValue(f"splitters/{splitter.objectName()}", splitter.saveState())
    saved.sync()
