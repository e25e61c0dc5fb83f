"""What commands say of ended sessions, peaks and projects, and how tables fit a terminal."""

import pytest
from rich.cells import cell_len
from rich.console import Console

from brimful.cli import output
from brimful.cli.mcp.tools import Tools
from brimful.cli.text import history
from brimful.demo.writer import Writer
from brimful.services.history.filter import Filter
from brimful.services.session.queries import Queries, read_history
from tests.helpers import LONG_AGO, report_of, run, run_json, use


@pytest.fixture
def nearly_full(session):
    for context in range(280_000, 300_000, 1_000):
        session.reply(context)
    return session


def test_an_ended_session_has_no_runway_or_advice_until_it_runs_again(nearly_full):
    for command in "status", "report":
        text = run(command).stdout
        assert "81% full" in text and "Runway" not in text and "Plan a /compact" not in text
    assert run_json("status")["runway"]["requests"] > 0
    nearly_full.register()
    assert "Runway" in run("status").stdout and "Plan a /compact" in run("report").stdout


def test_a_subagent_that_has_finished_has_no_runway_though_its_session_runs(nearly_full, root):
    nearly_full.register()
    agent = Writer(root, nearly_full.session_id, agent="a1")
    agent.prompt("Look for the bug.")
    use(agent, 20_000, "Grep", "found", pattern="bug")
    assert report_of(nearly_full, "a1").status.runway_text
    agent.reply(21_000)
    assert report_of(nearly_full, "a1").status.runway_text is None


def test_the_session_that_calls_mcp_is_live_without_a_registry(nearly_full, workspace, monkeypatch):
    def answers():
        tools = Tools(Queries(workspace))
        asked = tools.get_context_status, tools.suggest_compaction, tools.analyze_session
        return [tool(nearly_full.session_id).summary for tool in asked]

    assert all("(ended)" in text and "requests" not in text for text in answers())
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", nearly_full.session_id)
    assert all("81% full" in text and "requests" in text for text in answers())


@pytest.mark.parametrize("result", ["", "a large result\n" * 5_000], ids=["reply", "result"])
def test_the_peak_is_never_below_the_present(session, result):
    use(session, 100_000, "Bash", result, output=9_000, command="make")
    (listed,), status = run_json("sessions"), run_json("status")
    assert listed["peak_fill"] == status["fill"]
    assert listed["peak_context"] == status["context"]["tokens"]


@pytest.mark.parametrize("width", [60, 80, 100, 200])
def test_sessions_stay_readable_and_apart_on_any_terminal(
    root, workspace, width, monkeypatch, capsys
):
    for name in "billing", "auth", "日本語" * 9:
        session = Writer(root, cwd=f"/work/acme-platform-service-{name}", clock=LONG_AGO)
        session.title("Investigate why the nightly export drops rows")
        session.reply(300_000)
    monkeypatch.setattr(output, "_console", lambda: Console(width=width))
    past = read_history(workspace, Filter())
    history.sessions(past.sessions, past)
    _, *rows = (text := capsys.readouterr().out).splitlines()
    assert len(rows) == 3 and all(cell_len(row) <= width for row in rows)
    assert all("Investigate why the" in row and "acme-" in row for row in rows)
    assert "lling" in text and "auth" in text and ("…" in text) == (width < 200)


def test_stats_names_the_projects_that_an_ambiguous_name_fits(root):
    for folder in "/work/a/shop", "/work/b/shop", "/work/blog":
        Writer(root, cwd=folder, clock=LONG_AGO).reply(20_000)
    text = run("stats", "--project", "shop").stdout
    assert "in 2 projects" in text and "a/shop" in text and "b/shop" in text and "blog" not in text
    assert "--project" not in run("stats", "--project", "a/shop").stdout
