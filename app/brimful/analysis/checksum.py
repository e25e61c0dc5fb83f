"""Stands for a name, a command or an id in state that is stored, and so may hold no text."""

from zlib import crc32


def checksum(text: str) -> int:
    return crc32(text.encode(errors="replace"))
