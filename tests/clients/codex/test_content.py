"""What Codex's items become: evidence, a handoff and an export."""

import json

import pytest

from brimful.clients.codex import tools
from brimful.demo.codex_writer import INSTRUCTIONS, CodexWriter, message
from brimful.model.part import Action, Kind
from brimful.services.session import fulltext
from tests.helpers import LONG_AGO, report_of, run, run_json, status_of, use

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** Add File: b.py\n+z\n*** End Patch"


def held(report):
    return [report.items[index] for index in report.held]


def test_the_start_of_a_session_is_taken_apart(codex):
    codex.start_turn()
    group = {"type": "namespace", "name": "mcp__docs", "tools": [{"name": "find"}]}
    codex.offer([group])
    labels = {"content_item_kinds": ["model.base_instructions"]}
    codex.item(
        message("developer", INSTRUCTIONS) | {"internal_chat_message_metadata_passthrough": labels}
    )
    skills = (
        "<skills_instructions>\n### Available skills\n- deploy: Ships it\n</skills_instructions>"
    )
    codex.item(message("developer", skills))
    memory = "# AGENTS.md instructions for /work/shop\n\nUse tabs."
    codex.item(message("user", memory, "<environment_context>\n</environment_context>"))
    codex.prompt("# Context from my IDE\n## My request for Codex:\nFix the cart")
    codex.reply(400)
    report = report_of(codex)
    assert [(item.kind, item.name) for item in held(report)] == [
        (Kind.SYSTEM_PROMPT, "System prompt"),
        (Kind.TOOL_SCHEMA, "mcp__docs__find"),
        (Kind.INJECTED, "how to use skills"),
        (Kind.SKILL, "deploy"),
        (Kind.MEMORY, "/work/shop/AGENTS.md"),
        (Kind.INJECTED, "environment context"),
        (Kind.PROMPT, ""),
        (Kind.REPLY, ""),
    ]
    assert sum(share.tokens for share in report.composition) == 500
    assert (report.status.title, report.status.inactive_skills) == ("Fix the cart", ("deploy",))
    codex.title("Cart work")
    assert status_of(codex).title == "Cart work"


@pytest.mark.parametrize(
    ("tool", "text", "expected"),
    [
        ("exec_command", '{"cmd": "make test"}', [(Action.SHELL, "make test")]),
        ("shell", '{"command": ["bash", "-lc", "ls -l"]}', [(Action.SHELL, "ls -l")]),
        ("exec_command", '{"cmd": "cat a.py"}', [(Action.READ, "a.py")]),
        ("exec_command", "not JSON", [(Action.SHELL, "")]),
        ("apply_patch", PATCH, [(Action.EDIT, "a.py"), (Action.WRITE, "b.py")]),
        ("exec", "text(1 + 1)", [(Action.OTHER, "text(1 + 1)")]),
        (
            "exec",
            f"const p = {json.dumps(PATCH)}; await tools.apply_patch(p);"
            "await tools.exec_command({cmd: 'echo \"a\"', workdir: `/x`})",
            [(Action.EDIT, "a.py"), (Action.WRITE, "b.py"), (Action.SHELL, 'echo "a"')],
        ),
    ],
)
def test_calls_are_read_from_arguments_patches_and_scripts(tool, text, expected):
    assert [(c.action, c.subject) for c, _ in tools.read_calls("id", tool, text)] == expected


def test_a_patch_gives_each_file_its_own_diff():
    edits = [
        edit for call, _ in tools.read_calls("id", "apply_patch", PATCH) for edit in call.edits
    ]
    assert [(edit.file, edit.diff) for edit in edits] == [("a.py", "@@\n-x\n+y"), ("b.py", "+z")]


def test_a_failed_command_is_an_error_also_inside_a_script(codex):
    use(codex, 1_000, "exec_command", "boom", error=True, cmd="make")
    use(codex, 1_100, "exec_command", "Wall time: 1\nOutput:\nExit code: 1", cmd="make")
    call = codex.call("exec", 'tools.exec_command({cmd: "make"})')
    codex.reply(1_200, content=[call])
    codex.event("item_completed", item={"type": "CommandExecution", "exit_code": 2})
    codex.result(call, "Script completed")
    results = [item for item in report_of(codex).items if item.kind is Kind.TOOL_RESULT]
    assert [item.error for item in results] == [True, False, True]


def test_an_encrypted_summary_has_a_size_and_nothing_is_claimed_of_it(codex):
    codex.prompt("Never touch the database")
    use(codex, 240_000, "apply_patch", "Success", text=PATCH)
    codex.compact(245_000, summary_tokens=3_000)
    report = report_of(codex)
    assert [item.tokens for item in held(report) if item.kind is Kind.SUMMARY] == [3_000]
    assert "Never touch the database" in [item.preview for item in held(report)]
    assert report.compactions[0].lost is None and len(report.prompts) == 1


def test_every_item_of_a_fork_of_a_fork_can_be_read_in_full(codex):
    session = codex
    for number in range(3):
        session.prompt(f"Try number {number}")
        session.reply(10_000 + number, content=f"Tried {number}")
        parent, session = session, session.fork()
        parent.prompt("Only the parent has this")
    report = report_of(session)
    texts = [fulltext.full_text(report.status, item).text for item in held(report)]
    tries = [text for n in range(3) for text in (f"Try number {n}", f"Tried {n}")]
    assert texts == [INSTRUCTIONS, *tries]


def test_a_fork_whose_parent_has_gone_still_has_its_size(codex):
    codex.reply(10_000)
    fork = codex.fork()
    fork.reply(11_000)
    codex.path.unlink()
    assert sum(share.tokens for share in report_of(fork).composition) == 11_100


@pytest.mark.parametrize("version", ["0.145.0", "0.177.4"])
def test_search_finds_a_forked_prompt_once(tmp_path, version):
    session = CodexWriter(tmp_path / "codex", version=version, clock=LONG_AGO)
    session.prompt("Fix the cart")
    session.reply(10_000)
    fork = session.fork()
    fork.prompt("Empty the cart")
    hits = {hit["snippet"]: hit["session_id"] for hit in run_json("search", "cart")}
    assert hits == {"Fix the cart": session.thread, "Empty the cart": fork.thread}
    assert len(run_json("search", "cart")) == 2


def test_the_handoff_has_the_user_s_words_the_plan_and_the_edits(codex):
    codex.prompt("Fix the cart. Never touch the database.")
    use(
        codex, 1_000, "update_plan", "Plan updated", plan=[{"step": "Add VAT", "status": "pending"}]
    )
    answer = json.dumps({"answers": {"q": {"answers": ["Euros"]}}})
    use(codex, 1_100, "request_user_input", answer, questions=[{"question": "Which currency?"}])
    use(codex, 1_200, "apply_patch", "Success", text=PATCH)
    codex.reply(1_300)
    note = run("handoff").stdout
    for expected in "Never touch the database", "Add VAT", "Euros", "a.py", "b.py":
        assert expected in note


@pytest.mark.parametrize("version", ["0.145.0", "0.177.4"])
def test_an_export_has_the_same_numbers_and_none_of_the_text(tmp_path, version):
    session = CodexWriter(tmp_path / "codex", version=version, clock=LONG_AGO)
    session.prompt("Fix the cart")
    use(session, 240_000, "exec_command", "cart\n" * 99, cmd="cat cart.py")
    session.compact(245_000)
    session.reply(9_000, 900, thinking=800)
    exported = tmp_path / "shared.jsonl"
    exported.write_text(text := run("export", "--anonymize").stdout)
    assert "cart" not in text and "shop" not in text
    original, copy = run_json("report"), run_json("report", exported)
    for key in "client", "context", "limit", "requests", "cycle", "cost":
        assert copy[key] == original[key]
