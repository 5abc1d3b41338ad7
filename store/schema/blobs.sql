CREATE TABLE blobs (
    task_id TEXT NOT NULL, -- the one task that has this copy, or '' for a copy that all records share
    sha256 TEXT NOT NULL,
    size INTEGER NOT NULL,
    holders INTEGER NOT NULL DEFAULT 1,
    inline BLOB, -- NULL: the bytes are in a file
    UNIQUE (task_id, sha256)
) STRICT;

-- One row: how far the sweep for files without a record has come, and when it goes on.
CREATE TABLE blob_sweep (
    last_folder TEXT NOT NULL,
    due_at INTEGER NOT NULL
) STRICT;

INSERT INTO blob_sweep VALUES ('', 0);
