"""A run that builds on the one before gives what a fresh one does."""

import pytest

from brimful import paths
from brimful.services.savings import loadouts, threads
from brimful.store import found_savings
from tests.helpers import run, use, write_json
from tests.savings.conftest import climb, found, named


def afresh(**filter):
    for file in (
        found_savings.file(),
        found_savings.threads_file(),
        *paths.cache_file("").glob("evidence.db*"),
    ):
        file.unlink()
    return found(**filter)


def grows(shop, session):
    climb(session, 300_000, 330_000)


def compacts(shop, session):
    session.compact(300_000)
    climb(session, 60_000, 90_000)


def uses_the_plugin(shop, session):
    use(session, 300_000, "Skill", "ok", skill="kit:audit")


def prints_much(shop, session):
    use(session, 300_000, "Bash", "a line of output\n" * 1_500, command="make")
    climb(session, 310_000, 330_000)


def gets_a_limit(shop, session):
    write_json(shop.local, {"autoCompactWindow": 250_000})


def is_deleted(shop, session):
    session.path.unlink()


@pytest.fixture
def live(shop):
    shop.install_plugin()
    sessions = shop.plugin_sessions(4)
    for session in sessions[2:]:
        climb(session, 35_000, 300_000, 4_000)
    return sessions[-1]


@pytest.mark.parametrize(
    "change", [grows, compacts, uses_the_plugin, prints_much, gets_a_limit, is_deleted]
)
@pytest.mark.parametrize("long", [0, 10**9], ids=["from a checkpoint", "from the top"])
def test_a_repeat_after_a_change_equals_a_fresh_run(shop, live, change, long, monkeypatch):
    monkeypatch.setattr(loadouts, "_LONG", long)
    before = found()
    change(shop, live)
    repeat = found()
    assert repeat != before
    assert repeat == afresh()


def test_only_the_session_that_grew_is_read_from_the_ledger_again(shop, live, monkeypatch):
    found()
    grows(shop, live)
    read, requests = set(), threads.replays.requests

    def noting(ledger, session, *span):
        read.add(session)
        return requests(ledger, session, *span)

    monkeypatch.setattr(threads.replays, "requests", noting)
    assert named("plugin")
    assert read == {live.session_id}


def test_a_checkpoint_holds_no_conversation(shop, live, monkeypatch):
    monkeypatch.setattr(loadouts, "_LONG", 0)
    use(live, 300_000, "Read", "The walrus is asleep.", file_path="/zoo/walrus.txt")
    found()
    assert not any(b"walrus" in file.read_bytes() for file in paths.cache_file("").glob("ev*"))


def test_damaged_replays_are_made_again(shop, live):
    found()
    found_savings.threads_file().write_bytes(found_savings.threads_file().read_bytes()[:500])
    grows(shop, live)
    assert found() == afresh()


def test_forget_reaches_the_kept_replays(live):
    found()
    assert run("forget", live.session_id, "--yes").returncode == 0
    assert not found_savings.threads_file().exists()
