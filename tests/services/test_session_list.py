"""The list that is kept between questions always equals one that is read afresh."""

from brimful.demo.writer import Writer
from brimful.services.history.history import Filter
from brimful.services.session.queries import Queries, read_history
from brimful.services.workspace import Workspace
from tests.helpers import LONG_AGO


def test_it_follows_every_kind_of_change(root, workspace):
    old, other = (Writer(root, cwd=f"/work/{name}", clock=LONG_AGO) for name in ("shop", "blog"))
    agent = Writer(root, old.session_id, old.cwd, agent="a1", clock=LONG_AGO)
    for writer in old, other, agent:
        writer.reply(20_000)
    queries = Queries(workspace)
    before = queries.sessions(Filter())

    def indexed_elsewhere():
        other.reply(40_000)
        with Workspace() as tray:
            read_history(tray, Filter())

    for change in (
        lambda: old.reply(30_000),
        lambda: agent.reply(25_000),
        lambda: other.title("A new title"),
        indexed_elsewhere,
        old.register,
        lambda: Writer(root, other.session_id, other.cwd, agent="a2").reply(9_000),
        lambda: Writer(root, cwd="/elsewhere/shop").reply(20_000),
        other.path.unlink,
    ):
        change()
        kept = queries.sessions(Filter())
        assert kept == read_history(workspace, Filter()).sessions != before
        before = kept
