"""Decodes a transcript's images. Call it on the worker."""

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage, QImageReader

_FORMATS = (b"png", b"jpeg", b"gif", b"webp")


def decoded(data: bytes | None) -> QImage:
    """Only the formats that a model can be sent. Another, such as SVG, could name files to load."""
    buffer = QBuffer()
    buffer.setData(data or b"")
    buffer.open(QBuffer.OpenModeFlag.ReadOnly)
    is_bitmap = QImageReader.imageFormat(buffer).data() in _FORMATS
    return QImage.fromData(data) if data and is_bitmap else QImage()
