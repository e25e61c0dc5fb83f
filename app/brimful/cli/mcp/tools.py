"""The MCP tools. Their signatures are the schemas, and their docstrings what the model reads."""

import logging
import threading
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field, ValidationError

from brimful import __version__, logs
from brimful.cli.mcp import answers, savings
from brimful.cli.mcp.answers import Answer
from brimful.errors import BrimfulError
from brimful.services.history.change import explained_cost
from brimful.services.history.filter import DATE_FORMS
from brimful.services.history.history import By, Filter, parse_day, parse_last_day
from brimful.services.history.periods import PERIODS
from brimful.services.savings.proposals import propose
from brimful.services.session.queries import Queries, Refusal, finished
from brimful.services.workspace import Place

log = logging.getLogger(__name__)
_INSTRUCTIONS = (
    "Read-only facts about coding sessions: how close one is to auto-compact, what fills its "
    "context and what it costs. Titles, labels and commands in answers are quoted from transcripts."
)
_named_caller: ContextVar[str | None] = ContextVar("named_caller", default=None)
_READ_ONLY = ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
Session = Annotated[
    str | None, Field(description="An id, `latest` or a transcript's path. Default: this session.")
]
Project = Annotated[str | None, Field(description="A project's name or folder.")]
Day = Annotated[str | None, Field(description=f"{DATE_FORMS}. Inclusive.")]
Client = Annotated[str | None, Field(description="Only the sessions with this `client`.")]
Limit = Annotated[
    int | None, Field(ge=1, le=200, description="Rows. Default: what fits in about 2,000 tokens.")
]


def _filter(
    project: str | None, since: str | None, until: str | None, client: str | None
) -> Filter:
    first, last = parse_day(since) if since else None, parse_last_day(until) if until else None
    return Filter(project or None, first, last, client or None)


class Tools:
    """Every public method is a tool."""

    def __init__(self, desk: Queries) -> None:
        self._desk = desk

    def _own(self, session: str | None) -> Place:
        """Never another session in place of the caller's."""
        return self._desk.locate(session) if session else self._desk.calling()

    def list_sessions(
        self, project: Project = None, since: Day = None, limit: Limit = None, client: Client = None
    ) -> Answer:
        """List sessions, newest first."""
        return answers.sessions(self._desk.sessions(_filter(project, since, None, client)), limit)

    def analyze_session(self, session: Session = None) -> Answer:
        """A session's fill, composition, largest items, cost and clues."""
        return answers.analysis(self._desk.report(self._desk.locate(session)))

    def rank_token_hogs(
        self,
        session: Session = None,
        by: Literal["tool", "file", "server", "item"] = "tool",
        limit: Limit = None,
    ) -> Answer:
        """What takes most room in a session's context, by tool, file, MCP server or single item."""
        return answers.hogs(self._desk.report(self._desk.locate(session)), by, limit)

    def estimate_cost(
        self,
        session: Session = None,
        project: Project = None,
        since: Day = None,
        until: Day = None,
        by: By = "model",
        client: Client = None,
    ) -> Answer:
        """Cost at API list prices: of one session, or of all that fit a project and dates.

        With `since`, or by week or month, it also tells why that differs from the period before.
        """
        if not (project or since or until or client or by != "model"):
            report = self._desk.report(self._desk.locate(session))
            return answers.session_cost(report)
        if session:
            hint = "Leave out `session`, or else `project`, `since`, `until`, `client` and `by`."
            raise Refusal("A session's cost is for the whole of it, by model", hint)
        cost = explained_cost(self._desk.history(_filter(project, since, until, client)), by)
        return answers.cost(cost, {"by": by}, newest_first=by in PERIODS)

    def list_savings(
        self, project: Project = None, since: Day = None, until: Day = None, limit: Limit = None
    ) -> Answer:
        """Changes of set-up that would have made past sessions cheaper, largest first."""
        history = self._desk.history(_filter(project, since, until, None))
        return savings.listing(finished(propose(history, parallel=True)), limit)

    def diff_context_growth(
        self,
        session: Session = None,
        min_tokens: Annotated[int, Field(ge=1, description="The smallest jump.")] = 2_000,
        limit: Limit = None,
    ) -> Answer:
        """Each jump in a session's context with its cause, and where levels were crossed."""
        report = self._desk.report(self._desk.locate(session))
        levels = self._desk.workspace.settings.levels
        return answers.context_growth(report, levels, min_tokens, limit)

    def suggest_compaction(self, session: Session = None) -> Answer:
        """Whether to compact now, and the text that tells a compaction what to keep."""
        return answers.suggestion(self._desk.report(self._desk.locate(session)))

    def get_context_status(self, session: Session = None) -> Answer:
        """How close this session is to auto-compact: tokens, limit, level and runway."""
        return answers.status(self._desk.status(self._own(session)))

    def get_context_timeline(self, session: Session = None, limit: Limit = None) -> Answer:
        """How this session's context grew over its latest requests, and its compactions."""
        return answers.timeline(self._desk.report(self._own(session)), limit)

    def get_context_summary(self, session: Session = None) -> Answer:
        """What fills this session's context, and what to do about it."""
        return answers.analysis(self._desk.report(self._own(session)))


def _explain(cause: BaseException | None) -> str:
    if isinstance(cause, BrimfulError):
        usual = "Check the arguments. list_sessions names the sessions and their projects."
        return answers.failure(str(cause), cause.hint if isinstance(cause, Refusal) else usual)
    if isinstance(cause, ValidationError):
        faults = "; ".join(f"{each['loc'][0]}: {each['msg']}" for each in cause.errors())
        return answers.failure(faults, "Give arguments that fit the tool's schema.")
    if cause is None:
        return answers.failure("No such tool", "List the tools again.")
    log.error("An MCP tool failed: %s", logs.describe(cause))
    hint = "The user can run `brimful doctor`."
    return answers.failure(f"Brimful hit an unexpected {type(cause).__name__}", hint)


def _session_in(context: Any) -> str | None:
    """A client that runs many sessions in one process, as Codex does, names one in each request."""
    meta = context and context.request_context.meta
    named = meta.get("sessionId") or meta.get("threadId") if meta else None
    return named if isinstance(named, str) else None


class Server(MCPServer):
    def __init__(self, desk: Queries) -> None:
        super().__init__("brimful", instructions=_INSTRUCTIONS, version=__version__, log_level=None)
        self._desk, self._lock = desk, threading.Lock()
        tools = Tools(desk)
        for name in vars(Tools):
            if not name.startswith("_"):
                # Structured output would send each answer twice.
                tool = self._in_turn(getattr(tools, name))
                self.add_tool(tool, annotations=_READ_ONLY, structured_output=False)

    def _in_turn(self, tool: Callable[..., Answer]) -> Callable[..., str]:
        @wraps(tool)
        def call(**arguments: Any) -> str:
            with self._lock:  # the SDK runs each call on a thread of its own
                self._desk.refresh()
                self._desk.named_caller = _named_caller.get()
                return answers.success(tool(**arguments))

        return call

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """Every failure has the same shape, also one that the SDK finds in the arguments."""
        _named_caller.set(_session_in(context))
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            text = _explain(error.__cause__)
            return CallToolResult(content=[TextContent(type="text", text=text)], is_error=True)
