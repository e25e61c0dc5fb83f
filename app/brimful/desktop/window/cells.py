"""Cells and columns that several tables share."""

from collections.abc import Callable
from operator import attrgetter
from typing import TypeVar

from brimful import formats, palette
from brimful.desktop.window import words
from brimful.desktop.window.table_model import Cell, Column
from brimful.model.item import Item, ItemState
from brimful.model.part import Kind

T = TypeVar("T")


def figure(
    title: str,
    value: Callable[[T], float | None],
    wording: Callable[[float], str] = "{:,}".format,
    width: int = 8,
    hover: str = "",
) -> Column[T]:
    """A right-aligned number. Where it is unknown it shows a dash, and sorts below zero."""

    def cell(row: T) -> Cell:
        found = value(row)
        if found is None:
            return Cell(formats.UNKNOWN, hover, tone="muted")
        return Cell(wording(found), hover, tone="text" if found else "muted")

    return Column(title, cell, lambda r: -1 if (v := value(r)) is None else v, width, True, hover)


def time(title: str, value: Callable[[T], float | None]) -> Column[T]:
    def cell(row: T) -> Cell:
        return Cell(words.when(value(row)), formats.moment(value(row)), tone="muted")

    return Column(title, cell, lambda row: value(row) or 0, 11)


def item_name(item: Item) -> Cell:
    label, preview = item.label, item.preview
    return Cell(
        label,
        words.lines(item.file or label, item.category.label, preview),
        preview,
        "danger" if item.error else "text" if item.state is ItemState.IN_CONTEXT else "muted",
        palette.CATEGORY[item.category],
    )


def item_size(item: Item) -> Cell:
    return Cell(item.size, words.BASIS[item.basis])


def _by_label(item: Item, call: Kind = Kind.TOOL_CALL) -> str:
    """Close to the label's order, without redacting every row."""
    return "call" if item.kind is call else (item.tool or item.kind).lower()


ITEM: Column[Item] = Column("Item", item_name, _by_label)
TOKENS: Column[Item] = Column("Tokens", item_size, attrgetter("tokens"), 7, True)
