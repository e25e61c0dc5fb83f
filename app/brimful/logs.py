"""A small rotating log that never holds transcript text."""

import logging
import traceback
from pathlib import Path

from brimful import paths

_BYTES = 500_000


def log_file() -> Path:
    return paths.state_file("brimful.log")


def describe(error: BaseException) -> str:
    """An error's type and place. Its message is left out, since it may quote a transcript."""
    frames = traceback.extract_tb(error.__traceback__)
    places = (f"{Path(frame.filename).name}:{frame.lineno} in {frame.name}" for frame in frames)
    return f"{type(error).__name__} at {' > '.join(places)}"


def unexpected(error: BaseException) -> str:
    """Log an error that no one foresaw, and give the words to show for it."""
    logging.getLogger("brimful").error("Unexpected %s", describe(error))
    return f"An unexpected {type(error).__name__} occurred. The details are in {log_file()}"


def start() -> None:
    import os
    from io import TextIOWrapper
    from logging.handlers import RotatingFileHandler

    class PrivateHandler(RotatingFileHandler):
        def _open(self) -> TextIOWrapper:
            paths.make_private(log_file().parent)
            return open(
                self.baseFilename,
                "a",
                encoding="utf-8",
                opener=lambda name, flags: os.open(name, flags, 0o600),
            )

        def emit(self, record: logging.LogRecord) -> None:
            record.exc_info = record.exc_text = None
            super().emit(record)

    logger = logging.getLogger("brimful")
    if any(isinstance(each, RotatingFileHandler) for each in logger.handlers):
        return
    handler = PrivateHandler(log_file(), maxBytes=_BYTES, backupCount=2, delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.raiseExceptions = False  # a full disk must not turn into noise on standard error
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
