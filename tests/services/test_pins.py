import shutil
from pathlib import Path

import pytest

from brimful import paths
from brimful.demo.writer import Writer
from brimful.errors import BrimfulError
from brimful.services.session import pins
from brimful.store import pins as store
from tests import secrets
from tests.helpers import LONG_AGO, run, run_json
from tests.services.repositories import repository, worktree

FIRST_FORMAT = Path(__file__).parents[1] / "fixtures" / "pins-1"
SHOP = pins.PinOwner("/work/shop")


def begin(root, cwd="/work/shop", session_id=None):
    session = Writer(root, session_id, cwd=str(cwd), clock=LONG_AGO)
    session.prompt("Cart work")
    session.reply(20_000)
    return session


def texts(workspace, session):
    return [pin.text for pin in pins.of_session(workspace, workspace.place_at(str(session.path)))]


def test_the_command_adds_lists_and_removes(root):
    shop = begin(root)
    assert run("pin", "Use pnpm.", "--project", "shop").stdout == "Pinned to shop: Use pnpm.\n"
    assert run_json("pin", "Keep", "the cart small.")["session_id"] == shop.session_id
    listed = [(pin["number"], pin["scope"], pin["text"]) for pin in run_json("pin", "--list")]
    assert listed == [(1, "project", "Use pnpm."), (2, "session", "Keep the cart small.")]
    refused = run("pin", "--remove", "2", "--project", "shop")
    assert refused.returncode and "shop has 1 pin" in refused.stderr
    assert run_json("pin", "--remove", "1")["text"] == "Use pnpm."
    assert [pin.text for pin in store.load()[0]] == ["Keep the cart small."]


def test_a_projects_pin_reaches_its_worktrees_and_subfolders_alone(root, tmp_path, workspace):
    main = repository(tmp_path / "shop")
    (main / "api").mkdir()
    folders = worktree(main / ".git", tmp_path / "fix"), main / "api", repository(tmp_path / "blog")
    tree, below, other = (begin(root, folder) for folder in folders)
    pins.add(pins.project_named(workspace, str(main)), "Use pnpm.")
    pins.add(pins.scope_of(workspace, workspace.place_at(str(tree.path))), "Only here.")
    assert texts(workspace, tree) == ["Use pnpm.", "Only here."]
    assert texts(workspace, below) == ["Use pnpm."]
    assert texts(workspace, other) == []


def test_the_first_format_is_read_beside_a_damaged_ledger_and_a_damaged_pin(root):
    shutil.copytree(FIRST_FORMAT, store.folder())
    (store.folder() / "0.json").write_text('{"format":1,"te')
    paths.data_file("ledger.db").write_bytes(b"not a database" * 100)
    begin(root, session_id="11111111-2222-3333-4444-555555555555")
    done = run("pin", "--list")
    assert "1. Never touch the migrations." in done.stdout and "0.json" in done.stderr
    assert "2. Prices are in cents — always." in done.stdout


def test_a_pin_is_one_redacted_line_and_is_not_added_twice():
    pin = pins.add(SHOP, f"Log in\nwith \x1b[31m{secrets.SECRETS[0][0]}")
    assert pin.text == "Log in with [redacted]"
    assert pins.add(SHOP, pin.text) == pin and pins.listed(SHOP) == [pin]


def test_a_pin_that_could_not_be_carried_is_refused():
    for text, cause in (" ", "needs some text"), ("x" * 501, "up to 500"):
        with pytest.raises(BrimfulError, match=cause):
            pins.add(SHOP, text)
    with pytest.raises(BrimfulError, match="Remove one first"):
        for number in range(20):
            pins.add(SHOP, f"{number} " + "word " * 90)


def test_forget_names_and_removes_the_pins_of_what_goes(root):
    shop, _ = begin(root), begin(root, "/work/blog")
    begin(root)
    pins.add(pins.PinOwner("/work/shop", shop.session_id), "Of the session.")
    pins.add(SHOP, "Of the shop.")
    pins.add(pins.PinOwner("/work/blog"), "Of the blog.")
    for arguments, text, left in (
        ([shop.session_id], "Of the session.", 2),
        (["--project", "shop"], "Of the shop.", 1),
        (["--all"], "Of the blog.", 0),
    ):
        assert f'the pin "{text}"' in run("forget", *arguments, "--yes").stdout
        assert len(store.files()) == left


def test_a_pin_names_its_codex_session_apart_from_one_begun_just_after(codex):
    later = type(codex)(codex.root, clock=codex.clock)
    for session in codex, later:
        session.prompt("Cart work")
        session.reply(20_000)
    said = run("pin", "Use pnpm.", "--session", codex.thread).stdout
    named = said.split()[3]
    assert run_json("status", named)["session_id"] == codex.thread
