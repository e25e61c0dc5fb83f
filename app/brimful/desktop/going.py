"""Go to a session's terminal, or else offer the way back into the session."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QFileInfo, QObject, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from brimful.desktop.raising import raised
from brimful.desktop.worker import Worker
from brimful.services.monitor.problems import explain
from brimful.services.session import focus
from brimful.services.session.focus import CannotFocus, WayBack
from brimful.services.workspace import Place, Workspace

if TYPE_CHECKING:
    from brimful.desktop.dialogs.way_back import WayBackDialog

_DEMO = "A demo session has no terminal. A real one's would be in front now."


def _attempt(workspace: Workspace, place: Place) -> CannotFocus | None:
    try:
        focus.focus(workspace, place)
    except CannotFocus as error:
        return error
    return None


class Going(QObject):
    _finished = Signal(object)

    def __init__(self, worker: Worker, style: Callable[[], object], demo: bool = False) -> None:
        """`style` is called before a dialog is shown."""
        super().__init__()
        self._worker, self._style, self._demo = worker, style, demo
        # Going starts programs and waits for them, which neither the GUI nor the worker may do.
        self._thread = ThreadPoolExecutor(1, "going")
        self._finished.connect(worker.run_ahead)
        self.dialog: WayBackDialog | None = None

    def _off_thread(
        self,
        session_id: str,
        work: Callable[[Workspace, Place], Any],
        then: Callable[[Any], object],
    ) -> None:
        def finish(future: Future[Any]) -> None:
            if isinstance(error := future.exception(), Exception):
                self._worker.failed.emit(explain(error))
            else:
                then(future.result())

        def start(found: tuple[Workspace, Place]) -> None:
            future = self._thread.submit(work, *found)
            future.add_done_callback(lambda done: self._finished.emit(partial(finish, done)))

        self._worker.ask(lambda m: (m.workspace, m.place_of(session_id)), start)

    def _with_way_back(self, session_id: str, then: Callable[[WayBack], object]) -> None:
        self._off_thread(session_id, lambda _, place: focus.way_back(place), then)

    def go_to(self, session_id: str) -> None:
        def tried(failure: CannotFocus | None) -> None:
            if failure:
                self._offer(session_id, failure.cause, failure.way_back)

        if self._demo and self._worker.glance.row(session_id):
            self._with_way_back(session_id, partial(self._offer, session_id, _DEMO))
        else:
            self._off_thread(session_id, _attempt, tried)

    def copy_resume(self, session_id: str) -> None:
        def copy(back: WayBack) -> None:
            # Wayland lets only the active window set the clipboard.
            if back.resume and QApplication.activeWindow():
                QApplication.clipboard().setText(back.resume)
            else:
                self._offer(session_id, "", back)

        self._with_way_back(session_id, copy)

    def open_folder(self, session_id: str) -> None:
        def show(back: WayBack) -> None:
            if not (back.folder and open_folder(back.folder)):
                self._offer(session_id, "Its folder could not be opened.", back)

        self._with_way_back(session_id, show)

    def _offer(self, session_id: str, cause: str, back: WayBack) -> None:
        from brimful.desktop.dialogs.way_back import WayBackDialog

        self._style()
        self.dialog = self.dialog or WayBackDialog(open_folder)
        row = self._worker.glance.row(session_id)
        with raised(self.dialog):
            self.dialog.present(row.label if row else None, cause, back)

    def menu(self, session_id: str, parent: QWidget) -> QMenu:
        """What a right click on a session offers."""
        menu = QMenu(parent)
        menu.aboutToHide.connect(menu.deleteLater)
        if self._worker.glance.row(session_id):
            menu.addAction("&Go to its terminal", partial(self.go_to, session_id))
        menu.addAction("Copy the &resume command", partial(self.copy_resume, session_id))
        menu.addAction("Open its &folder", partial(self.open_folder, session_id))
        return menu

    def close(self) -> None:
        self._thread.shutdown(wait=False)
        if self.dialog:
            self.dialog.close()


def open_folder(folder: str) -> bool:
    """A transcript names the folder, and opening anything else could start a program."""
    info = QFileInfo(folder)
    is_folder = info.isDir() and not info.isBundle()
    return is_folder and QDesktopServices.openUrl(QUrl.fromLocalFile(folder))
