"""Fits a table to the terminal's width.

A column's name can start with marks:

    >  It is aligned right.
    *  Its text can be cut at the end, as suits a title.
    ~  Its text can be cut in the middle, as suits a name or a path, whose two ends tell it apart.
    ?  It is left out, leftmost first, rather than let the text of others get too short to read.

Every cut shows as "…".
"""

from collections.abc import Sequence

from rich.text import Text

_MARKS = ">*~?"
_GAP = 2
_READABLE = {"*": 24, "~": 14}  # cells
_SHORTEST = 6


def title(name: str) -> str:
    return name.lstrip(_MARKS)


def marks(name: str) -> str:
    return name.removesuffix(title(name))


def widths(names: Sequence[str], rows: Sequence[Sequence[Text]], room: int) -> dict[int, int]:
    """The width of each column that is shown, by its place."""
    found = {
        place: max([len(title(name)), *(row[place].cell_len for row in rows)])
        for place, name in enumerate(names)
    }
    readable = {
        place: cells
        for place, name in enumerate(names)
        for mark, cells in _READABLE.items()
        if mark in marks(name)
    }

    def excess(sizes: Sequence[int]) -> int:
        return sum(sizes) + _GAP * (len(sizes) - 1) - room

    for optional in (place for place, name in enumerate(names) if "?" in marks(name)):
        if excess([min(width, readable.get(place, width)) for place, width in found.items()]) > 0:
            del found[optional]
    for _ in range(excess(list(found.values()))):
        if can_give := [place for place in readable if found.get(place, 0) > _SHORTEST]:
            found[max(can_give, key=lambda place: found[place] / readable[place])] -= 1
    return found


def line(row: Sequence[Text], widths: dict[int, int], names: Sequence[str]) -> Text:
    """Laid out here, since the widths are known and rich's tables take 10 ms to import and draw."""
    cells = [cut(row[place], width, names[place]) for place, width in widths.items()]
    for cell, (place, width) in zip(cells, widths.items(), strict=True):
        pad = cell.pad_left if ">" in marks(names[place]) else cell.pad_right
        pad(width - cell.cell_len)
    return Text(" " * _GAP).join(cells)


def cut(text: Text, width: int, name: str) -> Text:
    if text.cell_len > width and "~" in marks(name):
        end = text[-(width // 2) :]
        while end.cell_len > width // 2:  # some characters take two cells
            end = end[1:]
        text.truncate(width - end.cell_len, overflow="ellipsis")
        return text + end
    text.truncate(width, overflow="ellipsis")
    return text
