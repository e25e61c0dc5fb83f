"""Errors that interfaces show as they are."""


class BrimfulError(Exception):
    """A failure that the user can act on. The message is one line that names the cause."""


class StoreError(BrimfulError):
    """A store cannot be used just now. Reading transcripts still works."""


class StoreReplaced(StoreError):
    """A store was damaged, and an empty one has taken its place: trying again can work."""


class StoreBusy(StoreError):
    """Another process is writing to the store."""


class NewerStore(StoreError):
    """A later Brimful wrote the store."""
