"""Runs the worker on a thread, with a test in the place of the tray."""

import re
import threading
from contextlib import contextmanager

from brimful.model.alert import Alert
from brimful.services.monitor.glance import Glance
from brimful.services.monitor.loop import Monitor
from brimful.services.monitor.scheduler import Priority, Timing
from tests.helpers import wait_until

QUICK = {
    "tick": 0.2,
    "poll": 0.05,
    "settle": 0.05,
    "polled_rescan": 0.1,
    "retry": 0.05,
    "sums": 0.1,
}


class Running:
    """`alerts` were shown, and `refused` were not, because `can_show` was False."""

    def __init__(self, can_show, timing):
        self.glance, self.glances, self.alerts, self.refused = Glance(), [], [], []
        self.can_show = can_show
        self.in_front = set()  # the ids of the sessions that the user is looking at
        self.monitor = Monitor((), self.hear, timing)
        self.monitor.needs.is_in_front = lambda _, place: place.session_id in self.in_front

    def hear(self, news):
        if isinstance(news, Alert):
            shown = self.can_show
            self.monitor.answer(news, shown)
            (self.alerts if shown else self.refused).append(news)
        else:
            self.glances.append(news)
            self.glance = news

    @property
    def keys(self):
        return [re.sub("^compaction:.*", "compaction", alert.key) for alert in self.alerts]

    def until(self, condition):
        wait_until(lambda: condition(self.glance))

    def sees(self, session, context):
        def seen(glance):
            return any(
                (s.session_id, s.last_request_tokens) == (session.session_id, context)
                for s in glance.live
            )

        self.until(seen)

    def grow(self, session, *contexts):
        for context in contexts:
            session.reply(context, 0)
            self.sees(session, context)

    def start(self, slices):
        """As the window starts a job."""
        self.monitor.post(lambda: self.monitor.scheduler.start(slices, slices, Priority.ASKED))


@contextmanager
def running(can_show=True, **timing):
    tray = Running(can_show, Timing(**QUICK | timing))
    thread = threading.Thread(target=tray.monitor.run)
    thread.start()
    try:
        yield tray
    finally:
        tray.monitor.stop()
        thread.join()
