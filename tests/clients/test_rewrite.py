import errno
import os
import sys

import pytest

from brimful.clients import rewrite
from brimful.clients.rewrite import Rewrite
from brimful.errors import BrimfulError


@pytest.fixture
def file(tmp_path):
    (folder := tmp_path / "theirs").mkdir()
    (folder / "settings.json").write_bytes(b"theirs")
    return folder / "settings.json"


def contents(file):
    return [path.read_bytes() for path in file.parent.iterdir()]


def test_a_file_that_the_system_cannot_open_is_not_taken_for_missing(file, monkeypatch):
    def not_found(path):
        raise FileNotFoundError(errno.ENOENT, "No such file or directory")

    monkeypatch.setattr(rewrite, "open_shared", not_found)
    with pytest.raises(BrimfulError, match="Cannot read"):
        rewrite.read(file)
    with pytest.raises(BrimfulError, match="in the meantime"):
        rewrite.apply(Rewrite(file, None, b"ours"))
    assert contents(file) == [b"theirs"]


@pytest.mark.parametrize("after", [b"ours", None])
def test_an_edit_made_while_it_is_writing_is_not_lost(file, monkeypatch, after):
    monkeypatch.setattr(os, "fsync", lambda _: file.write_bytes(b"edited"))
    with pytest.raises(BrimfulError, match="in the meantime"):
        rewrite.apply(Rewrite(file, b"theirs", after))
    assert contents(file) == [b"edited"]


@pytest.mark.parametrize("files_that_fit", [0, 1])
def test_a_full_disk_leaves_the_folder_as_it_was(file, monkeypatch, files_that_fit):
    room = [True] * files_that_fit

    def sync(_):
        if not (room and room.pop()):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)
    for change in Rewrite(file, b"theirs", b"ours"), Rewrite(file.with_name("new"), None, b"ours"):
        with pytest.raises(BrimfulError, match="No space left"):
            rewrite.apply(change)
    assert contents(file) == [b"theirs"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks")
def test_a_symlink_to_a_missing_file_stays(file):
    (link := file.with_name("link")).symlink_to(target := file.with_name("target"))
    rewrite.apply(Rewrite(link, rewrite.read(link), b"ours"))
    assert link.is_symlink() and target.read_bytes() == b"ours"
