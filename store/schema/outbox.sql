CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused, however much is pruned
    at INTEGER NOT NULL,
    type TEXT NOT NULL,
    scope_id TEXT NOT NULL,
    reader_id TEXT NOT NULL,
    task_id TEXT,
    body_sha256 TEXT,
    facts BLOB NOT NULL
) STRICT;
