"""The limit and the prices that hold today for each model in use, whoever set them."""

from collections.abc import Iterable

from msgspec import Struct

from brimful import clients
from brimful.analysis.meter.thread import Thread
from brimful.model.catalog import model_key
from brimful.model.cost import BUCKETS
from brimful.model.events import Facts
from brimful.model.figure import Figure
from brimful.model.request import Request
from brimful.model.source import Source
from brimful.model.status import Status
from brimful.services.session.gauge import Gauge
from brimful.services.workspace import Place, Workspace
from brimful.store import totals


class InForce(Struct, frozen=True, kw_only=True):
    model: str
    limit: Figure  # of a session that starts now, in a project with no settings of its own
    rates: dict[str, float | None]  # dollars per million tokens, by bucket


def models(workspace: Workspace, live: Iterable[Status] = ()) -> list[InForce]:
    """The models of the live sessions and then of history, the latest used first."""
    sessions = {session.id: session for session in totals.sessions(workspace.ledger)}
    spend = sorted(totals.spend(workspace.ledger, None, None), key=lambda row: -row.slot)
    uses = [(status.model, status.client, status.client_version) for status in live]
    uses += [(row.model, s.client, s.version) for row in spend if (s := sessions.get(row.session))]
    found: dict[str, InForce] = {}
    for model, client, version in dict.fromkeys(uses):
        if model and model_key(model) not in found:
            limit = _limit(workspace, client, Facts(model=model, version=version))
            rates = _rates(workspace, model)
            found[model_key(model)] = InForce(model=model, limit=limit, rates=rates)
    return list(found.values())


def _limit(workspace: Workspace, client: str, facts: Facts) -> Figure:
    roots = (root for root in workspace.roots if clients.of_root(root).name == client)
    unwritten = Source(
        path="", session_id="", agent="", stamp="", size=0, modified=0, client=client
    )
    return Gauge(workspace, Place(unwritten, next(roots, None))).limit(Thread(facts=facts)).limit


def _rates(workspace: Workspace, model: str) -> dict[str, float | None]:
    small = Request(id="", key="", model=model, time=None, context=1, reply=0)
    rates = workspace.prices.rates(small) or (None,) * len(BUCKETS)
    return {
        bucket: None if rate is None else round(rate * 1e6, 6)
        for bucket, rate in zip(BUCKETS, rates, strict=True)
    }
