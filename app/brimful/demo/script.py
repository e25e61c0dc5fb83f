"""A generated session that fills up and is compacted, played through the real pipeline."""

import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from brimful import clients, formats
from brimful.analysis.meter import alerts
from brimful.demo import claude_story, codex_story
from brimful.services import roots
from brimful.services.monitor.sent_alerts import SentAlerts
from brimful.services.session import inspection
from brimful.services.workspace import Workspace

_SCRIPTS = {"claude": claude_story.script, "codex": codex_story.script}


def script(root: Path) -> Iterator[float]:
    """Write the demo a request at a time, and yield how long to pause, as a share of its length.

    The root is named after the client whose session it plays.
    """
    return _SCRIPTS[root.name](root)


@contextmanager
def stage() -> Iterator[Path]:
    """A scratch root, for a client that the user has.

    Brimful's own files move beside it, out of the real history.
    """
    client = next(iter(roots.defaults(()).values())).client_name
    with tempfile.TemporaryDirectory(prefix="brimful-demo-", ignore_cleanup_errors=True) as folder:
        os.environ["BRIMFUL_HOME"] = str(Path(folder, "brimful"))
        yield Path(folder, client)


@contextmanager
def playing(root: Path, seconds: float) -> Iterator[None]:
    stop, steps = threading.Event(), script(root)
    opening = next(steps)

    def play() -> None:
        for share in chain([opening], steps):
            if stop.wait(share * seconds):
                return

    thread = threading.Thread(target=play, name="demo")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def told(root: Path, seconds: float) -> Iterator[str]:
    """The demo as lines of text: the meter at each tenth, and every alert."""
    opened, tenth, steps = None, None, script(root)
    opening = next(steps)  # the root is recognised by what is in it
    with Workspace([root]) as workspace:
        sent, settings = SentAlerts(workspace), workspace.settings
        words = clients.of_root(root).words
        for share in chain([opening], steps):
            opened = opened or inspection.inspect(workspace, workspace.locate("latest"))
            opened.advance()
            report, now = opened.report(), time.time()
            status = report.status
            if tenth != (tenth := int((status.fill or 0) * 10)):
                yield f"{formats.pie(status.fill)} {status.headline} · {status.runway_text}"
            for alert in (
                *alerts.meter_alerts(status, settings, words),
                *alerts.evidence_alerts(report, settings, now),
            ):
                if sent.is_new(alert, now):
                    sent.record(alert, now)
                    yield f"  ! {alert.title}. {alert.body}"
            time.sleep(share * seconds)
