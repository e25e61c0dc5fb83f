"""The ledger's format. Released scripts never change: a new version is a new script.

`spend` sums and prices `requests` by quarter of an hour, so that any time zone's days can be cut
from it, and `stale_spend` names the sessions to sum again.

The first format did not keep `cached`, so the second script takes it from each thread's request
before. Where the context fell, as at a compaction, it takes nothing to have been cached.
"""

MIGRATIONS = (
    """
    CREATE TABLE files (
        path TEXT PRIMARY KEY, root TEXT NOT NULL, session TEXT NOT NULL, agent TEXT NOT NULL,
        stamp TEXT NOT NULL, offset INTEGER NOT NULL, skipped INTEGER NOT NULL, error TEXT,
        checkpoint BLOB
    );
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY, main INTEGER NOT NULL, project TEXT, branch TEXT, title TEXT,
        version TEXT, started REAL, updated REAL, first INTEGER, peak INTEGER, "limit" INTEGER
    ) WITHOUT ROWID;
    CREATE TABLE places (root TEXT, session TEXT, PRIMARY KEY (root, session)) WITHOUT ROWID;
    CREATE TABLE requests (
        id TEXT NOT NULL UNIQUE, session TEXT NOT NULL, agent TEXT NOT NULL, claim INTEGER NOT NULL,
        born REAL NOT NULL, time REAL, model TEXT NOT NULL, context INTEGER NOT NULL,
        input INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write_5m INTEGER NOT NULL,
        cache_write_1h INTEGER NOT NULL, output INTEGER NOT NULL, searches INTEGER NOT NULL,
        fast INTEGER NOT NULL, us_only INTEGER NOT NULL, extra INTEGER NOT NULL
    );
    CREATE INDEX requests_by_session ON requests (session);
    CREATE TABLE spend (
        session TEXT, slot INTEGER, model TEXT, requests INTEGER, unpriced INTEGER, usd REAL,
        input INTEGER, cache_read INTEGER, cache_write_5m INTEGER, cache_write_1h INTEGER,
        output INTEGER, PRIMARY KEY (session, slot, model)
    ) WITHOUT ROWID;
    CREATE TABLE stale_spend (session TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE compactions (
        session TEXT, id TEXT, time REAL, auto INTEGER NOT NULL, model TEXT, long INTEGER NOT NULL,
        version TEXT, last INTEGER, before INTEGER, passed INTEGER NOT NULL, idle REAL,
        pre_tokens INTEGER, post_tokens INTEGER, copied INTEGER NOT NULL, after INTEGER,
        PRIMARY KEY (session, id)
    ) WITHOUT ROWID;
    CREATE TABLE overruns (
        project TEXT, model TEXT, long INTEGER, tokens INTEGER NOT NULL, time REAL NOT NULL,
        PRIMARY KEY (project, model, long)
    ) WITHOUT ROWID;
    CREATE TABLE alerts (
        session TEXT, key TEXT, "limit" INTEGER, time REAL NOT NULL, PRIMARY KEY (session, key)
    ) WITHOUT ROWID;
    CREATE TABLE dismissed (session TEXT, clue TEXT, PRIMARY KEY (session, clue)) WITHOUT ROWID;
    CREATE TABLE forgotten (digest TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID
    """,
    """
    ALTER TABLE files ADD COLUMN client TEXT NOT NULL DEFAULT 'claude';
    ALTER TABLE files ADD COLUMN format INTEGER NOT NULL DEFAULT 1;
    CREATE INDEX files_by_format ON files (client, format);
    CREATE INDEX main_files ON files (root, session) WHERE agent = '';
    ALTER TABLE compactions ADD COLUMN model_change INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE sessions ADD COLUMN client TEXT NOT NULL DEFAULT 'claude';
    ALTER TABLE requests ADD COLUMN attempt INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE requests ADD COLUMN flex INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE requests ADD COLUMN source TEXT NOT NULL DEFAULT '';
    ALTER TABLE requests ADD COLUMN format INTEGER NOT NULL DEFAULT 1;
    UPDATE requests SET source = iif(agent = 'compaction', 'model-calls', agent)
        WHERE agent != '' AND claim != 3;
    ALTER TABLE requests ADD COLUMN cached INTEGER NOT NULL DEFAULT 0;
    UPDATE requests SET cached = earlier.cached FROM (
        SELECT rowid AS number, lag(context) OVER thread AS context,
            lag(min(context, cache_read + cache_write_5m + cache_write_1h)) OVER thread AS cached
        FROM requests WHERE NOT extra AND agent != 'compaction'
        WINDOW thread AS (PARTITION BY session, agent ORDER BY time, rowid)
    ) AS earlier
    WHERE requests.rowid = number AND requests.context >= earlier.context
        AND cache_read < earlier.cached;
    DROP TABLE spend;
    CREATE TABLE spend (
        session TEXT, slot INTEGER, model TEXT, requests INTEGER, unpriced INTEGER, usd REAL,
        input INTEGER, cache_read INTEGER, cache_write_5m INTEGER, cache_write_1h INTEGER,
        output INTEGER, input_usd REAL, cache_read_usd REAL, cache_write_5m_usd REAL,
        cache_write_1h_usd REAL, output_usd REAL, web_search_usd REAL, misses INTEGER,
        missed INTEGER, missed_usd REAL, PRIMARY KEY (session, slot, model)
    ) WITHOUT ROWID;
    DELETE FROM facts WHERE name = 'prices';
    CREATE TABLE explained (
        session TEXT, compaction TEXT, PRIMARY KEY (session, compaction)
    ) WITHOUT ROWID;
    CREATE TABLE guests (root TEXT PRIMARY KEY, sure INTEGER NOT NULL) WITHOUT ROWID;
    INSERT INTO guests SELECT DISTINCT root, FALSE FROM places;
    CREATE TABLE repositories (session TEXT PRIMARY KEY, top TEXT, main TEXT) WITHOUT ROWID
    """,
)
