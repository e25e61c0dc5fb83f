"""The savings that the user has applied, with what it takes to undo each.

They are the user's data and cannot be made again, so they have a file of their own, which outlives
the ledger. A released format never changes: a later one gets the next number.
"""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from brimful import paths
from brimful.clients import rewrite
from brimful.errors import BrimfulError
from brimful.model.saving import Saving, SettingEdit

FORMAT = 1


class Made(Struct, frozen=True):
    """An edit that was made."""

    edit: SettingEdit
    previous: Any | UnsetType = UNSET  # the value that it replaced
    # How many of the edit's keys named something that was there before Brimful came. -1 means that
    # not even the file was.
    existing: int = 0


class Applied(Struct, frozen=True, kw_only=True):
    time: float
    client: str
    saving: Saving  # as it was proposed
    made: tuple[Made, ...]


class _Format(Struct):
    format: int


class _File(_Format):
    applied: list[Applied]


def file() -> Path:
    return paths.data_file("savings.json")


def backups() -> Path:
    """Settings can hold secrets, and git would not ignore a copy that lay beside a project's."""
    return paths.data_file("backups")


def load() -> list[Applied]:
    """A file that cannot be understood is an error, so that it is never written over."""
    if not (text := rewrite.decode(file(), rewrite.read(file()))).strip():
        return []
    try:
        if msgspec.json.decode(text, type=_Format).format > FORMAT:
            raise BrimfulError(f"A later Brimful wrote {file()}: upgrade to use savings")
        return msgspec.json.decode(text, type=_File).applied
    except ValueError as error:
        raise BrimfulError(f"{file()} is damaged ({error}): mend it or move it away") from None


def without(record: Applied, project: str | None) -> Applied:
    """The record with no more checks in a project. Its edits stay, so that they can be undone."""
    check = record.saving.check
    check = replace(check, projects=tuple(each for each in check.projects if each != project))
    return replace(record, saving=replace(record.saving, check=check))


def save(applied: list[Applied]) -> None:
    try:
        data = msgspec.json.format(msgspec.json.encode(_File(FORMAT, applied)))
        paths.write_atomically(file(), data + b"\n")
    except OSError as error:
        raise BrimfulError(f"Cannot write {file()}: {error.strerror}") from None
