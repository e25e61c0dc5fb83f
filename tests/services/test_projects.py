"""A project is a repository as git sees it. The `.git` files are laid out as git lays them out."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from brimful import mounts
from brimful.clients.claude.controls import launch_from, read_controls
from brimful.demo.writer import Writer
from brimful.services.history import history, projects
from brimful.services.history.history import History
from brimful.services.session import meter
from tests.helpers import LONG_AGO
from tests.services.repositories import repository, worktree


@pytest.fixture
def code(tmp_path):
    return tmp_path.resolve() / "code"


@pytest.fixture
def start(root):
    def start(folder, session_id=None):
        session = Writer(root, session_id, str(folder), clock=LONG_AGO)
        session.reply(20_000)

    return start


@pytest.fixture
def found(workspace):
    def found(key="cwd"):
        list(history.refresh(workspace))
        return {getattr(s, key): s.project for s in History(workspace).sessions}

    return found


def test_nested_repositories_and_submodules_are_separate(code, start, found):
    shop, library = repository(repository(code) / "shop"), code / "shop/library"
    for folder in shop / "api", library / "src", code / "notes", shop / ".git/modules/library":
        folder.mkdir(parents=True)
    (library / ".git").write_text("gitdir: ../.git/modules/library\n")
    (shop / ".git/modules/library/config").write_text("[core]\n\tworktree = ../../../library\n")
    tree = worktree(shop / ".git/modules/library", code.parent / "library-fix")
    expected = {
        code: code,
        code / "notes": code,
        shop / "api": shop,
        library / "src": library,
        tree: library,
    }
    for folder in expected:
        start(folder)
    assert found() == {str(folder): str(project) for folder, project in expected.items()}


@pytest.mark.parametrize("where", ["shop-tax", "shop/trees/tax", "blog/tax", "../far/away"])
@pytest.mark.parametrize("link", ["gitdir: {}\n", "\ufeffgitdir: {}\r\n", "relative"])
def test_a_worktree_anywhere_belongs_to_its_repository(code, start, found, where, link):
    shop, _ = repository(code / "shop"), repository(code / "blog")
    tree, own = Path(os.path.normpath(code / where)), shop / ".git/worktrees" / Path(where).name
    worktree(shop / ".git", tree)
    text = f"gitdir: {os.path.relpath(own, tree)}\n" if link == "relative" else link.format(own)
    (tree / ".git").write_bytes(text.encode())
    start(tree)
    assert found() == {str(tree): str(shop)}


def test_the_worktrees_of_a_bare_repository_are_one_project(code, start, found):
    for name in "main", "tax":
        start(worktree(code / "shop.git", code / name))
    assert set(found().values()) == {str(code / "shop.git")}


def test_the_answer_lasts_after_the_folders_are_deleted(code, start, found, workspace):
    shop = repository(repository(code) / "shop")
    tree = worktree(shop / ".git", code / "tax")
    for folder in code, shop, tree:
        start(folder)
    list(history.refresh(workspace))
    expected = {str(code): str(code), str(shop): str(shop), str(tree): str(shop)}
    (tree / ".git").unlink()
    shutil.rmtree(shop)
    assert found() == expected
    shutil.rmtree(code)
    assert found() == expected


def test_a_meter_notes_the_repository_too(code, start, found, workspace):
    start(worktree(repository(code / "shop") / ".git", code / "tax"))
    meter.status(workspace)
    shutil.rmtree(code)
    assert set(found().values()) == {str(code / "shop")}


def test_a_deleted_worktree_that_git_still_lists(code, start, found):
    tree = worktree(repository(code / "shop") / ".git", code / "tax")
    start(code / "shop")
    start(tree / "api")
    shutil.rmtree(tree)
    assert set(found().values()) == {str(code / "shop")}


def test_a_path_that_is_used_again_for_another_repository(code, start, found):
    for name in "shop", "blog":
        start(worktree(repository(code / name) / ".git", code / "fix"), name)
        found()
        shutil.rmtree(code / "fix")
    assert found("session_id") == {name: str(code / name) for name in ("shop", "blog")}


def test_git_init_makes_a_project(code, start, found):
    (new := repository(code) / "new").mkdir()
    start(new)
    assert found() == {str(new): str(code)}
    repository(new)
    assert found() == {str(new): str(new)}


def test_plain_folders_and_a_home_under_git_take_in_nothing(code, start, found):
    home = repository(Path.home().resolve())
    for folder in code / "notes", home / "notes":
        folder.mkdir(parents=True)
        start(folder)
        start(folder.parent)
    assert len(set(found().values())) == 4


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks")
def test_no_network_path_is_touched(code, start, found, monkeypatch):
    share = repository(code / "share")
    (code / "link").symlink_to(share)
    (code / "tree").mkdir()
    (code / "tree/.git").write_text(f"gitdir: {share}/.git/worktrees/tree\n")
    for folder in share / "api", code / "link", code / "tree", "//server/shop", r"\\server\shop":
        start(folder)
    monkeypatch.setattr(mounts, "remote_points", lambda: {str(share)})
    touched = []
    for name in "stat", "lstat", "open", "scandir", "listdir":
        call = getattr(os, name)
        monkeypatch.setattr(
            os, name, lambda p, *a, call=call, **k: touched.append(str(p)) or call(p, *a, **k)
        )
    assert found()[str(code / "tree")] == str(share)
    assert str(code / "link") in touched
    forbidden = (str(share), f"{code}/link/", "//server", "\\\\server")
    assert [path for path in touched if path.startswith(forbidden)] == []


@pytest.mark.skipif(sys.platform == "win32", reason="has no mount points")
@pytest.mark.parametrize(("kind", "looked_at"), [("nfs4", False), ("9p", True)])
def test_an_ended_sessions_settings_are_not_read_from_a_file_server(
    code, monkeypatch, kind, looked_at
):
    (settings := code / "share/api/.claude/settings.json").parent.mkdir(parents=True)
    settings.write_text('{"autoCompactWindow": 150000}')
    monkeypatch.setattr(mounts, "_mounts", lambda: {str(code / "share"): kind})
    monkeypatch.setattr(Path, "home", lambda: code / "home")
    assert (read_controls(None, str(code / "share/api")).windows != ()) is looked_at
    assert read_controls(None, str(code / "share/api"), launch_from({})).windows


def test_labels_are_as_short_as_tells_them_apart():
    many = [f"/eval/run-{number}/repo" for number in range(6000)]
    found = projects.labels([*many, "/a/shop", r"C:\b\shop", "/blog", "/a/blog", "/x/docs"])
    assert [found[each] for each in (many[7], "/a/shop", r"C:\b\shop", "/blog", "/x/docs")] == [
        "run-7/repo", "a/shop", "b/shop", "/blog", "docs",
    ]  # fmt: skip
