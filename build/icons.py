"""Draws resources/brimful.svg in each system's icon format."""

import struct
from pathlib import Path

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from brimful.paths import resource

SIZES = (16, 24, 32, 48, 64, 128, 256)
_ICNS = {b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic08": 256, b"ic09": 512, b"ic10": 1024}
_MACOS_MARGIN = 0.07  # macOS leaves more room around an icon than the drawing does


def _png(file: Path, size: int, margin: float = 0) -> bytes:
    image = QImage(size, size, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    box = QRectF(size * margin, size * margin, size * (1 - 2 * margin), size * (1 - 2 * margin))
    with QPainter(image) as painter:
        QSvgRenderer(str(resource("brimful.svg"))).render(painter, box)
    image.save(str(file))
    return file.read_bytes()


def _side_panel(file: Path) -> None:
    """For the Windows installer, at twice the size that it shows."""
    image = QImage(328, 628, QImage.Format.Format_RGB888)
    image.fill("#1E2430")  # the icon's own background
    with QPainter(image) as painter:
        QSvgRenderer(str(resource("brimful.svg"))).render(painter, QRectF(24, 60, 280, 280))
    image.save(str(file))


def draw(folder: Path) -> None:
    """Qt writes only one size to an .ico or .icns, and both are just tables of PNG files."""
    folder.mkdir(parents=True, exist_ok=True)
    _side_panel(folder / "panel.bmp")
    table, images = struct.pack("<3H", 0, 1, len(SIZES)), b""
    for size in SIZES:
        png, offset = _png(folder / f"{size}.png", size), 6 + 16 * len(SIZES) + len(images)
        table += struct.pack("<4B2H2I", size % 256, size % 256, 0, 0, 1, 32, len(png), offset)
        images += png
    (folder / "brimful.ico").write_bytes(table + images)

    def block(kind: bytes, data: bytes) -> bytes:
        return kind + struct.pack(">I", 8 + len(data)) + data

    blocks = (
        block(kind, _png(folder / f"macos-{size}.png", size, _MACOS_MARGIN))
        for kind, size in _ICNS.items()
    )
    (folder / "brimful.icns").write_bytes(block(b"icns", b"".join(blocks)))
