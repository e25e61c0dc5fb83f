"""A project on disk, and sessions in it that load a plugin, a server, a skill and an agent."""

import time

import pytest

from brimful.demo.writer import Writer
from brimful.services.history.history import Filter
from brimful.services.savings import changes, proposals
from brimful.services.session.queries import finished, read_history
from brimful.services.workspace import Workspace
from tests.helpers import LONG_AGO, use, write_json

ABOUT = "Use this when the user asks for a review of the change that they have just made. " * 12
FIVE_MINUTES = {"cache_creation": None}  # with no split by lifetime, a write is the shorter kind


def found(**filter):
    with Workspace() as workspace:
        return finished(proposals.propose(read_history(workspace, Filter(**filter))))


def named(kind, name=None, **filter):
    fits = (s for s in found(**filter).savings if s.kind == kind and name in (None, s.name))
    return next(fits, None)


def apply(saving):
    changes.carry_out(changes.plan_apply(saving))


def undo(saving):
    changes.carry_out(change := changes.plan_undo(saving.id))
    return change


def climb(session, start, end, step=2_000, usage=FIVE_MINUTES):
    for context in range(start, end, step):
        session.reply(context, usage=usage)


class Shop:
    def __init__(self, root, folder):
        self.root, self.folder, self.clock = root, folder, LONG_AGO
        self.user, self.local = root / "settings.json", folder / ".claude/settings.local.json"
        folder.mkdir()

    def writer(self, **options):
        self.clock += 10_000
        session = Writer(self.root, **{"cwd": str(self.folder), "clock": self.clock} | options)
        session.prompt("Carry on.")
        return session

    def later(self):
        """Further sessions begin after anything that is applied now."""
        self.clock = time.time()

    def session(
        self, skills=(), agents=(), servers=(), tools=None, start=30_000, requests=8, **options
    ):
        session = self.writer(**options)
        if skills:
            lines = (name if name.startswith("- ") else f"- {name}: {ABOUT}" for name in skills)
            session.attach("skill_listing", content="\n".join(lines))
        lines = [f"- {name}: {ABOUT}" for name in agents]
        session.attach("agent_listing_delta", addedTypes=list(agents), addedLines=lines)
        blocks = [ABOUT] * len(servers)
        session.attach("mcp_instructions_delta", addedNames=list(servers), addedBlocks=blocks)
        if tools:
            session.shape("You are an agent.", dict.fromkeys(tools, ABOUT))
        climb(session, start, start + 500 * requests, 500)
        return session

    def sessions(self, count=3, **loaded):
        return [self.session(**loaded) for _ in range(count)]

    def install_plugin(self, file=None):
        write_json(file or self.user, {"enabledPlugins": {"kit@shed": True}})
        installed = {"plugins": {"kit@shed": [{"installPath": str(self.root / "kit")}]}}
        write_json(self.root / "plugins/installed_plugins.json", installed)

    def plugin_sessions(self, count=3, **more):
        return self.sessions(count, skills=["kit:audit"], agents=["kit:a", "kit:b"], **more)

    @staticmethod
    def call(session, tool, **arguments):
        use(session, 40_000, tool, "ok", **arguments)


@pytest.fixture
def shop(root, tmp_path):
    return Shop(root, tmp_path / "shop")
