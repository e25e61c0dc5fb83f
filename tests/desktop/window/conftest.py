"""A real window on a real worker, which reads what the test has written."""

import gc

import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from brimful.desktop import theme
from brimful.desktop.window.main import MainWindow
from brimful.desktop.worker import Worker
from tests.helpers import use


@pytest.fixture
def wait(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=20_000)


@pytest.fixture
def show(qtbot, wait):
    opened = []

    def show(session=None, demo=False):
        worker = Worker()
        worker.start()
        window = MainWindow(worker, demo)
        opened.append(window)
        window.resize(1024, 700)
        wait(lambda: worker.glance.indexed is None)
        window.present(session and session.session_id)
        if session:
            wait(lambda: window.session.report)
        return window

    yield show
    for window in opened:
        window.close()
        window.worker.stop()
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    opened.clear()
    gc.collect()  # here, and not on the next test's worker thread
    theme.apply("system")


@pytest.fixture
def busy(session):
    """A session with a large result, a compaction and a second cycle."""
    session.title("Cart work")
    session.prompt("Fix the rounding of coupons in the shopping cart, please.")
    use(session, 20_000, "Read", "total = 1\n" * 300, file_path="/work/shop/cart.py")
    use(session, 22_000, "Bash", "ok\n" * 2_000 + "needle at the end", command="pytest")
    session.reply(25_000)
    session.compact(25_100, "We fixed coupons.", "manual")
    use(session, 21_000, "Read", "lock entry\n" * 9_000, file_path="/work/shop/big.lock")
    for number in range(30):
        use(session, 60_000 + 500 * number, "Grep", f"match {number}", pattern=f"p{number}")
    return session
