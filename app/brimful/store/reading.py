"""One transcript being read for the ledger."""

from msgspec.structs import astuple

from brimful import clients
from brimful.analysis.meter.metered import MeteredThread
from brimful.analysis.meter.thread import Thread
from brimful.fold import Fold
from brimful.model.source import Source
from brimful.model.time import seconds
from brimful.store.ledger import Ledger
from brimful.store.precedents import history_limit
from brimful.store.rows import UNREADABLE, FileRow, SessionRow, Update, request_row

PART = 64_000_000  # bytes


class Reading(Fold[Thread]):
    """History reads a finished file once, as a plain `Thread`.

    A file that is still growing is read as a `MeteredThread`, whose checkpoint the pie, the status
    line and history then share.
    """

    def __init__(
        self, source: Source, root: str, depth: type[Thread], checkpoint: bytes | None = None
    ) -> None:
        super().__init__(source, lambda: depth(source.agent))
        self.root = root
        self.error: str | None = None
        self._tried_at = 0
        self._resumes = self.resume(checkpoint, depth, lambda thread: thread)
        self.saved_offset = self.cursor.offset if self._resumes else -1

    @property
    def thread(self) -> Thread:
        return self.sink

    def restart(self) -> None:
        super().restart()
        self._resumes, self.saved_offset = False, -1

    def advance(self, budget: int | None = None) -> bool:
        """A file that cannot be read sets `error`, and counts as done."""
        try:
            done = super().advance(budget)
        except OSError as error:
            self.error = error.strerror or "Cannot be read"
            return True
        self.error = None
        # Trimming on the way keeps a long first read small. After a restart it waits for the end,
        # or the event that needed the past would restart the read for ever.
        if (done or not self.restarts) and isinstance(self.sink, MeteredThread):
            self.sink.trim()
        return done

    def _session(self, limit: int | None) -> SessionRow | None:
        source, thread, facts = self.source, self.sink, self.sink.facts
        row = SessionRow(
            id=self.session_id,
            client=source.client,
            main=int(not source.agent),
            project=facts.cwd,
            started=self.reader.facts.began,
            updated=seconds(thread.updated),
        )
        if source.agent:
            return row
        if not (thread.updated or thread.count):
            return None
        if limit is None:
            limit = history_limit(source.client, self.root, thread)
        # The context now includes the last reply and its results, which no request has held yet.
        peak = max(thread.peak, thread.context().tokens or 0)
        return row._replace(
            branch=facts.branch,
            title=facts.title,
            version=facts.version,
            first=thread.first,
            peak=peak,
            # A peak under another model is no share of this one's limit.
            limit=limit if thread.accepted == thread.peak or peak > thread.peak else None,
        )

    def update(self, limit: int | None = None) -> Update:
        """`limit` is the session's, where a meter has resolved it."""
        source, thread, cursor, id = self.source, self.sink, self.cursor, self.session_id
        format, checkpoint = clients.named(source.client).transcripts.FORMAT, None
        if isinstance(thread, MeteredThread):
            thread.drop_text()
            thread.habits.series.clear()
            checkpoint = self.checkpoint(thread)
        file = FileRow(
            path=source.path,
            client=source.client,
            root=self.root,
            session=id,
            agent=source.agent,
            stamp=UNREADABLE if self.error else cursor.stamp,
            offset=cursor.offset,
            skipped=cursor.skipped,
            error=self.error,
            checkpoint=checkpoint,
            format=format,
        )
        billed = self.billed()
        return Update(
            file=file,
            session=self._session(limit),
            requests=[request_row(each, source.agent, format) for each in billed.requests.values()],
            compactions=[] if source.agent else [(id, *astuple(c)) for c in thread.compactions],
            withdrawn=list(billed.withdrawn),
            resumes=self._resumes,
        )

    def save_part(self, ledger: Ledger) -> None:
        """Call this between slices of a long reading. It saves now and then. Raises StoreError.

        All of a huge file's requests at once would take tens of megabytes, and a long commit.
        """
        if self.cursor.offset - max(self.saved_offset, self._tried_at) >= PART:
            self._tried_at = self.cursor.offset
            if ledger.save([self.update()]):
                self.saved()

    def saved(self) -> None:
        self.collected()
        self._resumes, self.saved_offset = True, self.cursor.offset
