CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY, -- never reused, since the newest row is never pruned
    at INTEGER NOT NULL,
    type TEXT NOT NULL,
    scope_id TEXT NOT NULL,
    reader_id TEXT NOT NULL,
    task_id TEXT,
    body_sha256 TEXT,
    facts BLOB NOT NULL,
    notifies INTEGER NOT NULL
) STRICT;

CREATE INDEX outbox_by_task ON outbox (task_id);
CREATE INDEX notifications ON outbox (scope_id, reader_id) WHERE notifies = 1;
-- Those about a private task that its scope's deciders get too.
CREATE INDEX notifications_for_deciders ON outbox (scope_id) WHERE notifies = 1 AND reader_id <> '' AND type GLOB 'approval.*';

-- Every event up to and including `floor` is gone.
CREATE TABLE outbox_window (floor INTEGER NOT NULL) STRICT;

INSERT INTO outbox_window VALUES (0);

-- Nobody can read this row. With it no reply's cursor is 0, which asks for whatever is left and so never expires.
INSERT INTO outbox VALUES (1, 0, 'window.opened', '', '', NULL, NULL, x'7b7d', 0);
