"""The same answer however it arrives, on generated sessions."""

import json
import os
import random
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from brimful.analysis.meter import thread
from brimful.analysis.meter.metered import MeteredThread
from brimful.analysis.meter.thread import Thread
from brimful.analysis.report import handoff
from brimful.clients.claude.remarks import parse_context
from brimful.demo.writer import Writer
from brimful.services.embedded import statusline
from brimful.services.history import history
from brimful.services.session import inspection, meter, serialize
from brimful.services.workspace import Workspace
from brimful.store.reading import Reading
from tests.helpers import LONG_AGO, use

quick = settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
MOVES = (
    "prompt tool tool stream think parallel rewind compact keep replay shape switch junk".split()
)
scripts = st.lists(
    st.tuples(st.sampled_from(MOVES), st.integers(0, 10**6)), min_size=1, max_size=40
)


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@contextmanager
def workspace(root, home):
    with mock.patch.dict(os.environ, BRIMFUL_HOME=str(home)), Workspace([root]) as opened:
        yield opened


def play(session, script):
    context, rows = 20_000, [session.prompt("Begin")]
    for move, seed in script:
        pick = random.Random(seed)
        text = "é total = price(42)\n" * pick.randrange(60)
        context = max(10, context + pick.randrange(-3_000, 20_000))
        if move == "prompt":
            rows += session.prompt(text), session.reply(context)
        elif move == "tool":
            use(
                session,
                context,
                pick.choice(["Read", "Edit", "Write", "Bash"]),
                text,
                seed % 3 == 0,
                file_path=f"{seed % 4}.py",
            )
        elif move == "stream":
            for output, stop in [(1, None), (1, None), (300, "end_turn")][: 1 + seed % 3]:
                session.reply(
                    context,
                    output,
                    text,
                    message={"id": f"{session.session_id}{len(rows)}", "stop_reason": stop},
                )
            rows.append(session.prompt("Next"))
        elif move == "think":
            session.reply(
                context,
                seed % 900,
                [{"type": "thinking", "thinking": text}, {"type": "text", "text": text}],
            )
        elif move == "parallel":
            calls = [session.call("Read", file_path=name) for name in "ab"]
            parent = session.reply(context, 90, calls)["uuid"]
            rows += [session.result(call, text, parentUuid=parent) for call in calls]
        elif move == "rewind":
            session.prompt("Again", parentUuid=pick.choice(rows)["uuid"])
        elif move in ("compact", "keep"):
            kept = (
                {"preservedMessages": {"uuids": [row["uuid"] for row in rows[-2:]]}}
                if move == "keep"
                else {}
            )
            session.compact(context, text, pick.choice(["auto", "manual"]), **kept)
            context = 20_000
        elif move == "replay":
            session.write(pick.choice(rows))
        elif move == "shape":
            session.shape(text, {f"Tool{seed % 3}": text})
        elif move == "switch":
            session.model = pick.choice(["claude-sonnet-4-5", "claude-opus-5-6", "glm-5"])
        else:
            with session.path.open("ab") as stream:
                stream.write(b"{junk\n")


@quick
@given(scripts, st.lists(st.floats(0, 1), max_size=12))
def test_appends_cut_anywhere_with_restarts_give_the_result_of_one_read(script, cuts):
    forgetful = mock.patch.multiple(thread, _KEPT_REQUESTS=2, SAMPLE=1)
    with scratch() as folder:
        session = Writer(folder / "root", clock=LONG_AGO)
        play(session, script)
        data = session.path.read_bytes()
        with workspace(session.root, folder / "whole") as whole:
            expected = meter.status(whole, "latest"), history.History(whole).cost()
            expected_report = inspection.report(whole, "latest")
            session.path.write_bytes(b"")
            opened = inspection.inspect(whole, whole.locate("latest"))
            for end in [*sorted(round(cut * len(data)) for cut in cuts), len(data)]:
                with session.path.open("ab") as stream:
                    stream.write(data[stream.tell() : end])
                with forgetful, workspace(session.root, folder / "cut") as restarted:
                    status, cost = (
                        meter.status(restarted, "latest"),
                        history.History(restarted).cost(),
                    )
                opened.advance()
                report = opened.report()
        # A checkpoint this small keeps too few requests for a runway.
        unsampled = dict.fromkeys(
            ["runway", "burn", "level", "advice", "last_request_tokens", "request_usd"]
        )
        assert replace(status, **unsampled) == replace(expected[0], **unsampled)
        assert cost == expected[1]
        assert report == expected_report and report.status == expected[0]


@quick
@given(scripts)
def test_composition_sums_to_the_context(script):
    with scratch() as folder, workspace(folder, folder / "home") as opened:
        play(Writer(folder, clock=LONG_AGO), script)
        report = inspection.report(opened, "latest")
    assert sum(share.tokens for share in report.composition) == (report.status.context.tokens or 0)
    assert all(share.tokens > 0 for share in report.composition)
    assert all(sum(step.tokens) == step.context and min(step.tokens) >= 0 for step in report.steps)
    assert all(item.tokens >= 0 for item in report.items)


@quick
@given(scripts, st.permutations(range(4)))
def test_totals_ignore_the_order_of_files_and_copies(script, order):
    with scratch() as folder:
        session = Writer(folder / "source", clock=LONG_AGO)
        play(session, script)
        lines = session.path.read_bytes().splitlines(keepends=True)
        files = [lines, lines[: len(lines) // 2], lines[len(lines) // 3 :], lines]
        totals = []
        for name, numbers in ("alone", [0]), ("sorted", range(4)), ("shuffled", order):
            (project := folder / name / "projects" / "p").mkdir(parents=True)
            with workspace(folder / name, folder / name / "home") as opened:
                for number in numbers:
                    (project / f"{number}.jsonl").write_bytes(b"".join(files[number]))
                    list(history.refresh(opened))
                totals.append(history.History(opened).cost("session"))
    assert totals[1] == totals[2]
    assert (totals[0].tokens, totals[0].requests) == (totals[1].tokens, totals[1].requests)


long_scripts = st.tuples(scripts, scripts, scripts).map(
    lambda parts: [*parts[0], ("compact", 1), *parts[1], ("keep", 2), *parts[2]]
)


@quick
@given(long_scripts)
def test_every_depth_gives_the_same_present(script):
    def present(report):
        held = [(item.kind, item.offset) for item in report.in_context()]
        # A system prompt keeps the size that an earlier cycle measured, where that was read.
        sized = not any(move == "shape" for move, _ in script)
        return report.status.context, sorted(held), sized and report.composition

    with scratch() as folder, workspace(folder, folder / "home") as opened:
        play(Writer(folder, clock=LONG_AGO), script)
        place, whole = opened.locate("latest"), inspection.report(opened, "latest")
        with mock.patch.object(inspection, "LONG", 0):
            for _ in "outlined afresh", "resumed from the cache":
                recent = inspection.report(opened, "latest", depth=inspection.Depth.RECENT)
                assert present(recent) == present(whole)
                assert (recent.status, recent.cost) == (whole.status, whole.cost)
        assert meter.status(opened, "latest") == whole.status
        shallow, deep = (Reading(place.source, "", depth) for depth in (Thread, MeteredThread))
        shallow.advance()
        while not deep.advance(3_000):
            pass
        assert shallow.update(1).requests == deep.update(1).requests
        assert shallow.update(1).session == deep.update(1).session


@quick
@given(scripts, st.lists(st.floats(0, 1), max_size=6))
def test_the_status_lines_tally_resumes_to_the_whole_composition(script, cuts):
    script = [move for move in script if move[0] not in ("compact", "keep", "replay")]
    with scratch() as folder, workspace(folder, folder / "home") as opened:
        play(session := Writer(folder, clock=LONG_AGO), script)
        lines = session.path.read_bytes().splitlines(keepends=True)
        session.path.write_bytes(b"")
        for end in [*sorted(round(cut * len(lines)) for cut in cuts), len(lines)]:
            with session.path.open("ab") as stream:
                stream.write(b"".join(lines[:end])[stream.tell() :])
            report = inspection.report(opened, str(session.path))
            if context := report.status.context.tokens:
                tallied = statusline.composition(opened.place_at(session.path), context)
                whole = {share.category: share.tokens for share in report.composition}
                for category in tallied.keys() | whole.keys():
                    assert abs(tallied.get(category, 0) - whole.get(category, 0)) <= context / 100


def mutate(value, pick):
    """Put something of the wrong kind at one place in a record."""
    if isinstance(value, dict | list) and value and pick.random() < 0.85:
        key = pick.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = mutate(value[key], pick)
        return value
    return pick.choice(
        [None, 0, -1, 10**9, 1e308, True, "", "\0", "\ud83d", [], [None], {}, {"type": []}]
    )


@quick
@given(scripts, st.integers())
def test_wrong_values_anywhere_break_nothing(script, seed):
    pick = random.Random(seed)
    with scratch() as folder, workspace(folder, folder / "home") as opened:
        play(session := Writer(folder, clock=LONG_AGO), script)
        lines = []
        for line in session.path.read_text().splitlines():
            with suppress(ValueError):
                lines.append(json.dumps(mutate(json.loads(line), pick)) + "\n")
        session.path.write_text("".join(lines))
        session.reply(77_000)
        report = inspection.report(opened, "latest")
        assert serialize.report(report)["last_request_tokens"] == 77_000
        assert meter.status(opened, "latest").context == report.status.context
        assert history.History(opened).sessions and handoff.note(report)


@quick
@given(st.text("0123456789.,km /(%)|:tokensautocmpbfr", max_size=60))
def test_context_output_gives_a_plausible_window_or_none(text):
    window, buffer = parse_context(f"Context Usage {text} autocompact buffer: {text}")
    assert window is None or 50_000 <= window <= 10**8
    assert buffer is None or buffer < window
