"""A limit that nothing in sight explains: how it is learnt, spread to other folders and refuted."""

import itertools
import json
import os
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from brimful.demo.writer import Writer
from brimful.model.status import Level
from brimful.services.session import meter
from brimful.services.workspace import Workspace
from tests.helpers import LONG_AGO, payload, run, status_of, write_json, write_settings

DEFAULT = 367_000


@pytest.fixture
def start(root, tmp_path):
    """Begins a session in a folder, an hour after the last, and takes it through some contexts."""
    hours = itertools.count()

    def begin(folder, *contexts, **more):
        clock = LONG_AGO + 3600 * next(hours)
        return grow(Writer(root, cwd=str(tmp_path / folder), clock=clock, **more), *contexts)

    return begin


def grow(session, *contexts):
    for context in contexts:
        session.reply(context)
    return session


def compacted(session, *contexts):
    grow(session, *contexts).compact(contexts[-1] + 200)
    return grow(session, 30_000)


def limit(session):
    return status_of(session).limit.tokens


def test_the_range_narrows_from_below_and_is_kept(start):
    session = compacted(start("shop"), 150_000, 210_000, 244_000)
    assert limit(session) == 210_100
    assert limit(grow(session, 200_000, 232_000, 236_000)) == 232_100
    assert status_of(grow(session, 240_000)).level == "critical"
    compacted(session, 260_000)  # a longer last step must not widen it again
    assert "between 240,100 and 244,200" in status_of(session).limit.source
    assert limit(grow(session, 270_000, 271_000)) == DEFAULT


def test_one_very_long_step_does_not_make_the_whole_next_cycle_an_alarm(start):
    assert limit(compacted(start("shop"), 20_000, 149_900)) == 100_000


def test_a_compaction_just_after_a_switch_to_a_smaller_window_fits_its_default(start):
    session = start("shop", 290_000, 300_000)
    session.attach("model", identity={"modelId": "claude-sonnet-4-6"})
    session.compact(300_200)
    assert limit(session) == 167_000


def test_a_low_limit_holds_in_other_folders_with_nothing_indexed(start):
    compacted(start("task-1"), 140_000, 148_000)
    for number in range(20):
        start(f"short-{number}", 25_000)
    status = status_of(start("task-2", 135_000))
    assert (status.limit.tokens, status.level) == (140_100, "critical")
    assert status.limit.source.startswith("an earlier compaction in another project")


def test_a_low_limit_holds_for_another_model_until_that_runs_past_it(start):
    compacted(start("shop"), 146_000, 147_500)
    assert limit(start("blog", 30_000, model="claude-sonnet-5-6")) < 147_500
    start("docs", 200_000, 210_000, model="claude-sonnet-5-6")
    assert limit(start("site", 30_000, model="claude-sonnet-5-6")) == 367_000


def test_a_smaller_models_default_teaches_a_larger_one_nothing(start):
    compacted(start("shop", model="claude-sonnet-4-6"), 165_000, 167_500)
    assert limit(start("shop", 30_000)) == 367_000


def test_a_hook_learns_from_other_folders_with_nothing_indexed(start):
    compacted(start("task-1"), 140_000, 148_000)
    event = payload(start("task-2", 135_000), "UserPromptSubmit")
    assert "of 140k" in run("hook", input=json.dumps(event)).stdout


def test_a_low_limit_stays_in_its_root(start, tmp_path):
    status_of(compacted(start("shop"), 140_000, 148_000))
    other = Writer(tmp_path / "work-account", cwd=str(tmp_path / "shop"), clock=LONG_AGO + 9_000)
    assert limit(grow(other, 135_000)) == DEFAULT


@pytest.mark.parametrize("name", ["shop", "my  shop"])
@pytest.mark.parametrize(
    ("file", "values"),
    [
        ("settings.json", {"autoCompactWindow": 180_000}),
        ("settings.local.json", {"env": {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "15"}}),
    ],
)
def test_a_limit_that_a_projects_settings_explain_stays_there(start, tmp_path, name, file, values):
    write_json(tmp_path / name / ".claude" / file, values)
    compacted(start(name), 140_000, 148_000)
    assert limit(start("other", 135_000)) == DEFAULT


@pytest.mark.parametrize("place", ["worktree/.claude", "claude"])
def test_a_limit_stays_explained_once_its_setting_has_gone(start, tmp_path, place):
    write_json(file := tmp_path / place / "settings.json", {"autoCompactWindow": 180_000})
    assert limit(compacted(start("worktree"), 140_000, 148_000)) == 147_000
    file.unlink()
    assert limit(start("other", 135_000)) == DEFAULT


def test_a_limit_that_brimful_was_told_of_stays_in_its_project(start, tmp_path):
    write_settings(f"[limits.projects]\n'{tmp_path / 'shop'}' = 147000")
    compacted(start("shop"), 140_000, 148_000)
    assert limit(start("other", 135_000)) == DEFAULT


def test_an_older_clients_default_teaches_a_newer_one_nothing(start):
    compacted(start("shop", model="claude-opus-4-5", version="2.0.76"), 154_000, 155_000)
    assert limit(start("shop", 30_000, model="claude-opus-4-5", version="2.1.29")) == 167_000


def test_a_limit_below_the_one_in_the_settings_spreads(start, root):
    write_json(root / "settings.json", {"autoCompactWindow": 300_000})
    compacted(start("shop"), 140_000, 148_000)
    assert limit(start("other", 30_000)) == 140_100


def test_a_refutation_is_remembered_but_leaves_the_first_folder_its_limit(start):
    compacted(start("shop"), 140_000, 148_000)
    assert limit(start("blog", 150_000, 160_000, 170_000)) == DEFAULT
    assert [limit(start(name, 30_000)) for name in ("blog", "new", "shop")] == [
        DEFAULT,
        DEFAULT,
        140_100,
    ]
    start("shop", 150_000, 160_000, 170_000)
    assert limit(start("shop", 30_000)) == DEFAULT


def test_a_newer_low_limit_beats_what_a_folder_showed_before(start):
    compacted(start("blog"), 360_000, 368_000)
    compacted(start("shop"), 140_000, 148_000)
    assert limit(start("blog", 30_000)) == 140_100


def test_sessions_that_cannot_share_a_low_limit_do_not_refute_it(start, tmp_path):
    running = start("old-terminal", 30_000)
    compacted(start("shop"), 140_000, 148_000)
    running.clock += 5_000
    grow(running, 200_000, 210_000)
    start("other-model", 200_000, 210_000, model="claude-sonnet-5-6")
    write_json(tmp_path / "roomy/.claude/settings.json", {"autoCompactWindow": 800_000})
    start("roomy", 200_000, 210_000)
    assert limit(start("new", 30_000)) == 140_100


def test_a_setting_that_a_cycle_refuted_does_not_return_with_the_next(start, root):
    write_json(root / "settings.json", {"autoCompactWindow": 150_000})
    os.utime(root / "settings.json", (LONG_AGO - 60,) * 2)
    session = compacted(start("shop"), 240_000, 248_000)
    assert limit(session) == 240_100
    write_json(root / "settings.json", {"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "160000"}})
    os.utime(root / "settings.json", (session.clock + 1,) * 2)
    assert limit(session) == 127_000


class Client:
    """Compacts at a limit that it writes nowhere, while Brimful looks on after each response."""

    def __init__(self, workspace, steps):
        self.workspace, self.steps = workspace, itertools.cycle(steps)
        self.clock = LONG_AGO
        self.surprises = self.false_alarms = 0

    def work(self, folder, hidden, requests):
        session = Writer(self.workspace.roots[0], cwd=f"/work/{folder}", clock=self.clock)
        context, warned = 20_000, False
        session.reply(context)
        reader = meter.Meter(self.workspace, meter.find(self.workspace, str(session.path)))
        for _ in range(requests):
            reader.reading.advance()
            status = reader.status()
            if status.level.rank >= Level.WARNING.rank:
                warned = True
            elif warned and status.limit.tokens > 1.25 * context:
                warned, self.false_alarms = False, self.false_alarms + 1
            if context + 100 >= hidden:  # its count includes the response
                session.compact(context + 100)
                context, warned, self.surprises = 20_000, False, self.surprises + (not warned)
            else:
                context += next(self.steps)
            session.reply(context)
        self.clock = session.clock + 60


LIMITS = st.integers(67_000, DEFAULT)
STEPS = st.lists(st.integers(500, 30_000), min_size=1, max_size=8)
SESSIONS = st.lists(st.tuples(st.sampled_from("abcd"), st.integers(2, 50)), min_size=2, max_size=5)


@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(LIMITS, STEPS, SESSIONS, SESSIONS)
def test_never_surprised_twice_in_whatever_folder(hidden, steps, sessions, afterwards):
    with (
        tempfile.TemporaryDirectory() as home,
        mock.patch.dict(os.environ, BRIMFUL_HOME=str(Path(home, "brimful"))),
        Workspace([Path(home, "claude")]) as workspace,
    ):
        client = Client(workspace, steps)
        for folder, requests in sessions:
            client.work(folder, hidden, requests)
        assert client.surprises <= 1
        # Once the limit is lifted, one false alarm teaches every new folder.
        surprises, client.false_alarms = client.surprises, 0
        for number, (_, requests) in enumerate(afterwards):
            client.work(f"clone-{number}", DEFAULT, requests)
        assert client.surprises == surprises
        assert client.false_alarms <= 1
