"""Where both frozen programs start.

PyInstaller would run its hooks first, which import Qt and multiprocessing and so quadruple the
time of a status line. brimful.spec bundles them as modules, and they run here when needed.
"""

import os
import sys

_QT_HOOKS = ("pyi_rth_inspect", "pyi_rth_pkgutil", "pyi_rth_pyside6")


class _Desktop:
    """An import finder that finds nothing: it readies the process as the desktop package loads."""

    ready = False

    def find_spec(self, name: str, *_: object) -> None:
        if name != "brimful.desktop" or self.ready:
            return
        self.ready = True
        before = dict(os.environ)
        for hook in _QT_HOOKS:
            __import__(hook)
        if sys.platform == "linux":
            # Qt finds its plugins without the hook's variables, which would break a Qt file
            # manager that we open.
            for variable in "QT_PLUGIN_PATH", "QML2_IMPORT_PATH":
                _restore(variable, before.get(variable))
            if sys.argv[1:2] != ["demo"]:
                import brimful_upkeep

                brimful_upkeep.restart_when_asked()


def _restore(variable: str, value: str | None) -> None:
    os.environ.pop(variable, None)
    if value is not None:
        os.environ[variable] = value


def _is_worker() -> bool:
    """Started by multiprocessing, as a worker or as its resource tracker."""
    tracker = "-c" in sys.argv and sys.argv[-1].startswith("from multiprocessing.")
    return tracker or sys.argv[1:2] == ["--multiprocessing-fork"]


def main() -> int:
    if sys.platform == "linux":
        # Programs that we start, such as the user's own status line, must not load our libraries.
        _restore("LD_LIBRARY_PATH", os.environ.pop("LD_LIBRARY_PATH_ORIG", None))
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # and another Brimful sets up its own
    if _is_worker():
        __import__("pyi_rth_multiprocessing")
        sys.modules["multiprocessing"].freeze_support()
    sys.meta_path.insert(0, _Desktop())
    if sys.argv[1:2] == ["--upkeep"]:
        import brimful_upkeep

        return brimful_upkeep.main(*sys.argv[2:])

    from brimful.cli.main import main as brimful

    return brimful()


if __name__ == "__main__":
    sys.exit(main())
