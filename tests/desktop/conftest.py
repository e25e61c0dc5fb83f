import pytest

from brimful.desktop.app import App
from brimful.desktop.notifier import Notifier
from brimful.desktop.worker import Worker


@pytest.fixture
def app(qtbot, root, monkeypatch):
    """The whole app, off screen. `app.notified` has the notifications that it would have sent."""
    (root / "projects").mkdir(parents=True, exist_ok=True)
    notified = []

    def notify(self, notification, answer=lambda shown: None):
        notified.append(notification)
        answer(True)

    monkeypatch.setattr(Notifier, "notify", notify)
    worker = Worker()
    app = App(worker)
    app.notified = notified
    worker.tell(lambda monitor: monitor.needs.never_look())
    worker.start()
    qtbot.waitUntil(lambda: worker.glance.indexed is None, timeout=20_000)
    yield app
    app.close()
    worker.stop()
