import base64
import json
import struct

import pytest

from brimful.demo.writer import Writer
from brimful.services.session import fulltext, inspection
from brimful.services.workspace import Workspace
from tests.helpers import report_of, use, write_json

CODE = "total = cart.price(item, 42)\n"


def results(report):
    return [item for item in report.items if item.kind == "tool_result"]


def composition(report):
    found = {share.category: share.tokens for share in report.composition}
    assert sum(found.values()) == report.status.context.tokens and min(found.values()) > 0
    return found


def image(width, height, padding=0):
    png = b"\x89PNG\r\n\x1a\n" + struct.pack(
        ">I4sIIBBBBB", 13, b"IHDR", width, height, 8, 2, 0, 0, 0
    )
    return {
        "type": "image",
        "source": {"type": "base64", "data": base64.b64encode(png + bytes(padding + 40)).decode()},
    }


def test_a_single_addition_is_measured(session):
    use(session, 20_000, "Read", CODE * 100, file_path="/work/cart.py")
    assert results(report_of(session))[0].basis == "estimated"
    session.reply(21_284)
    report = report_of(session)
    (result,) = results(report)
    assert (result.tokens, result.basis, result.label) == (1234, "observed", "Read cart.py")
    assert report.steps[1].cause == result.index
    assert composition(report) == {
        "unrecorded": 20_000,
        "tool_calls": 50,
        "tool_results": 1234,
        "replies": 100,
    }
    assert report.composition[0].basis == "inferred"


def test_parallel_results_share_the_exact_total(session):
    calls = [session.call("Read", file_path=name) for name in "ab"]
    last = session.reply(20_000, 80, calls)
    first = json.loads(session.path.read_text().splitlines()[0])
    session.result(calls[0], CODE * 300, parentUuid=first["uuid"])
    session.result(calls[1], CODE * 100, parentUuid=last["uuid"])
    session.reply(26_080)
    large, small = results(report_of(session))
    assert (large.state, small.state, large.basis) == ("in_context", "in_context", "estimated")
    assert large.tokens + small.tokens == 6000 and large.tokens == pytest.approx(4500, abs=10)


def test_a_tiny_result_is_not_blamed_for_a_jump(session):
    use(session, 20_000, "Bash", "ok", command="true")
    session.reply(45_000)
    report = report_of(session)
    assert results(report)[0].tokens < 10 and composition(report)["unrecorded"] > 44_000


def test_the_estimator_is_calibrated_within_the_session(session):
    use(session, 20_000, "Read", CODE * 100, file_path="a")
    guess = results(report_of(session))[0].tokens
    for number in range(1, 5):
        use(session, 20_000 + number * (50 + guess * 3 // 2), "Read", CODE * 100, file_path="a")
    session.reply(20_000)  # a count that explains nothing leaves the estimate standing
    assert results(report_of(session))[-1].tokens == pytest.approx(guess * 1.5, rel=0.01)


@pytest.mark.parametrize(
    ("model", "expected"), [("claude-opus-5-6", 2691), ("claude-opus-4-6", 1560)]
)
def test_an_image_is_sized_by_pixels_once(session, model, expected):
    session.model, call, block = (
        model,
        session.call("Read", file_path="shot.png"),
        image(1920, 1080, 220_000),
    )
    session.reply(20_000, 50, [call])
    session.result(call, [block], toolUseResult={"file": {"base64": block["source"]["data"]}})
    session.write({"type": "api-request-blob", "message": {"role": "user", "content": [block]}})
    report = report_of(session)
    assert composition(report)["images"] == expected
    assert report.status.context.tokens - 20_050 - expected < 30
    assert fulltext.full_text(report.status, report.items[-1]).image.startswith(b"\x89PNG")


@pytest.mark.parametrize("data", ["", "!!!", "AAAA", None, 5])
def test_a_broken_image_takes_its_steps_count(session, data):
    session.reply(20_000)
    session.prompt([{"type": "image", "source": {"data": data}}])
    session.reply(20_200)
    assert composition(report_of(session))["images"] == 100


def test_thinking_is_the_apis_count_and_not_its_text(session):
    blocks = [{"type": "thinking", "thinking": ""}, {"type": "text", "text": "Done."}]
    session.reply(20_000, 5010, blocks, {"output_tokens_details": {"thinking_tokens": 5000}})
    thinking, reply = report_of(session).items
    assert (thinking.tokens, thinking.basis, reply.tokens) == (5000, "observed", 10)


def test_old_models_drop_thinking_at_the_next_prompt(session):
    session.model = "claude-sonnet-4-5"
    session.reply(
        20_000, 5010, [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Done."}]
    )
    session.prompt("Go on")
    session.reply(20_020)
    report = report_of(session)
    assert report.items[0].state == "not_sent" and "thinking" not in composition(report)


def test_rewound_items_leave_and_earlier_requests_still_hold_them(session):
    session.prompt("one")
    kept = session.reply(20_000)
    session.prompt("two")
    use(session, 20_110, "Read", CODE * 100, file_path="a")
    session.reply(21_400)
    session.prompt("three", parentUuid=kept["uuid"])
    session.reply(20_110)
    report = report_of(session)
    assert [item.state for item in report.items] == ["in_context"] * 2 + ["rewound"] * 4 + [
        "in_context"
    ] * 2
    assert results(report)[0] in report.in_context(2) and results(report)[
        0
    ] not in report.in_context(3)
    assert "tool_results" not in composition(report)


def test_an_edited_prompt_replaces_the_one_before_it(session):
    parent = session.reply(20_000)["uuid"]
    session.prompt(CODE * 500)
    session.prompt("shorter", parentUuid=parent)
    report = report_of(session)
    assert report.items[1].state == "rewound" and report.status.context.tokens < 20_120


@pytest.mark.parametrize("form", ["preservedMessages", "preservedSegment"])
def test_a_compaction_keeps_what_it_lists(session, form):
    use(session, 20_000, "Read", CODE * 900, file_path="old.py")
    call = session.call("Read", file_path="new.py")
    uuids = [session.reply(32_000, 50, [call])["uuid"], session.result(call, CODE * 9)["uuid"]]
    session.compact(32_200, **{form: {"uuids": uuids, "headUuid": uuids[0], "tailUuid": uuids[1]}})
    session.reply(20_300)
    report = report_of(session)
    assert [item.state for item in results(report)] == ["compacted", "in_context"]
    (view,) = report.compactions
    assert (report.items[view.dropped[0]].label, view.after) == ("Read old.py", 20_300)
    assert report.items[view.summary].preview == "The story so far."


def test_a_micro_compaction_empties_its_results(session):
    call = use(session, 20_000, "Read", CODE * 900, file_path="a")
    session.reply(32_000)
    session.row(
        "system",
        subtype="microcompact_boundary",
        microcompactMetadata={"compactedToolIds": [call["id"]]},
    )
    session.reply(20_200)
    report = report_of(session)
    assert results(report)[0].state == "compacted" and "tool_results" not in composition(report)


def test_standing_context_is_itemised_and_deferred_tools_are_not_counted(session, root):
    for name in "release", "broken":
        (root / "skills" / name).mkdir(parents=True)
        (root / "skills" / name / "SKILL.md").write_text("---\ndescription: x\n---\n")
    write_json(root / ".claude.json", {"mcpServers": {"stock": {}, "down": {"env": {"KEY": "x"}}}})
    write_json(
        root / "settings.json", {"enabledPlugins": {"kit@market": True, "off@market": False}}
    )
    session.shape(
        "Be helpful. " * 200,
        {"Bash": "Runs. " * 200, "Edit": "Edits.", "mcp__stock__find": "Finds. " * 99},
    )
    session.attach("instructions", files=[{"path": "/work/CLAUDE.md", "content": "Rule. " * 300}])
    session.attach("skill_listing", content="- release: Ships.\n- kit:lint: Lints.")
    session.attach("agent_listing_delta", addedTypes=["Explore"], addedLines=["- Explore: Looks."])
    session.attach("deferred_tools_delta", addedNames=["mcp__stock__sell"])
    session.attach("task_status", status="done")
    session.prompt("Go")
    use(session, 3_000, "Skill", "Launching", skill="release")
    use(session, 3_060, "Bash", "ok", command="true")
    report = report_of(session)
    assert {
        "system_prompt",
        "builtin_tools",
        "mcp_tools",
        "memory_files",
        "skills",
        "agents",
    } < composition(report).keys()
    assert "unrecorded" not in composition(report)
    assert [item.name for item in report.items if item.state == "not_sent"] == ["task_status"]
    states = {each.name: (each.state, each.uses) for each in report.extensions}
    assert states == {
        "Bash": ("used", 1), "Skill": ("used", 1), "Edit": ("loaded", 0), "stock": ("loaded", 0),
        "down": ("not_loaded", 0), "mcp__stock__find": ("loaded", 0), "Explore": ("loaded", 0),
        "mcp__stock__sell": ("deferred", 0), "release": ("used", 1), "broken": ("not_loaded", 0),
        "kit:lint": ("loaded", 0), "kit": ("loaded", 0),
    }  # fmt: skip
    assert [hog.label for hog in report.largest("server")] == ["stock"]
    assert [hog.label for hog in report.largest("file")] == ["/work/CLAUDE.md"]


def test_a_snapshot_of_the_tools_explains_the_first_request(session):
    session.attach("prompt_snapshot", systemPrompt=["Be helpful."])
    session.reply(5_000)
    session.attach(
        "prompt_snapshot",
        systemPrompt=["Be helpful."],
        tools=[{"name": "Bash", "description": CODE * 99}],
    )
    session.reply(5_100)
    found = composition(report_of(session))
    assert found["builtin_tools"] > 1000 and found["replies"] == 200


def test_subagents_form_a_tree_and_open_like_sessions(session, root):
    call = use(
        session, 20_000, "Agent", "Found it. " * 100, description="Look", subagent_type="Explore"
    )
    session.reply(20_450)
    for name, meta in ("outer", {"toolUseId": call["id"]}), ("inner", {"parentAgentId": "outer"}):
        agent = Writer(root, session.session_id, agent=name, model="claude-haiku-4-5")
        agent.reply(50_000, content=f"Answer of {name}")
        write_json(agent.path.with_suffix(".meta.json"), meta)
    inner, outer = sorted(report_of(session).subagents, key=lambda agent: agent.id)
    assert (outer.type, outer.handed_back, outer.status.fill) == ("Explore", 400, 50_100 / 200_000)
    assert (inner.parent, inner.last_words) == ("outer", "Answer of inner")
    opened = report_of(session, "outer")
    assert ([a.id for a in opened.subagents], opened.cost.requests) == (["inner"], 2)


def test_a_subagent_in_progress_records_is_billed_and_opens(session, tmp_path):
    session.reply(20_000)
    row = Writer(tmp_path / "other").reply(70_000, content="From inside")
    session.row("progress", data={"type": "agent_progress", "agentId": "old", "message": row})
    report = report_of(session)
    assert (report.status.context.tokens, report.cost.requests) == (20_100, 2)
    opened = report_of(session, "old")
    assert fulltext.full_text(opened.status, opened.items[0]).text == "From inside"


def test_search_reads_the_full_text(session):
    use(session, 20_000, "Read", CODE * 500 + "Needle", file_path="a")
    report = report_of(session)
    found = fulltext.search_items(report.status, report.items, "nEEdle")
    assert [index for some in found for index in some or ()] == [results(report)[0].index]


def test_a_skill_that_a_compaction_dropped_counts_as_used_under_its_full_name(session):
    def load(folder, **fields):
        session.prompt(f"Base directory for this skill: /skills/{folder}\n", isMeta=True, **fields)

    call = use(session, 20_000, "Skill", "Launching", skill="kit:plan")
    load("plan", sourceToolUseID=call["id"])
    session.prompt("<command-name>/kit:review</command-name>")
    load("review")
    session.reply(21_000)
    session.compact(22_000)
    skills = {e.name: (e.state, e.uses) for e in report_of(session).extensions if e.kind == "skill"}
    assert skills == {"kit:plan": ("used", 1), "kit:review": ("used", 1)}


def threads(root):
    with Workspace([root]) as workspace:
        for place in workspace.places():
            yield (report := inspection.report(workspace, place.source.path))
            for agent in report.subagents:
                if agent.status.requests:
                    yield inspection.report(workspace, place.source.path, agent.id)


def test_every_recorded_request_held_the_results_said_to_be_in_context(recordings):
    checked = 0
    for recording in recordings.iterdir():
        truth = {
            r["message_id"]: r
            for r in json.loads((recording / "truth.json").read_text())["requests"]
        }
        seen = set()
        for report in threads(recording / "config"):
            for step in report.steps:
                held = {
                    i.tool_use_id for i in report.in_context(step.number) if i.kind == "tool_result"
                }
                assert held == set(truth[step.id]["tool_result_ids"]), (recording.name, step.id)
                seen.add(step.id)
        assert seen == {id for id, r in truth.items() if id and r["kind"] in ("main", "subagent")}
        checked += len(seen)
    assert checked > 100


def test_every_public_composition_sums_to_its_context(public):
    reports = [report for report in threads(public) if report.steps]
    assert len(reports) > 100
    for report in reports:
        composition(report)
        assert all(
            sum(step.tokens) == step.context and min(step.tokens) >= 0 for step in report.steps
        )
        assert min(item.tokens for item in report.items) >= 0
