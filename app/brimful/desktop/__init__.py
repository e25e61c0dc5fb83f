"""The tray and the window. Qt is imported nowhere else."""

import builtins
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy would start a spinning thread per core

# PySide reads the source of every module imported after it, for a `__feature__` that we never use.
_import = builtins.__import__
import PySide6.QtCore  # noqa: E402, F401

builtins.__import__ = _import
