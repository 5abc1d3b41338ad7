CREATE TABLE blobs (
    sha256 TEXT NOT NULL UNIQUE,
    size INTEGER NOT NULL,
    holders INTEGER NOT NULL DEFAULT 1,
    inline BLOB -- NULL: the bytes are in a file
) STRICT;

-- One row: how far the sweep for files without a record has come, and when it goes on.
CREATE TABLE blob_sweep (
    last_folder TEXT NOT NULL,
    due_at INTEGER NOT NULL
) STRICT;

INSERT INTO blob_sweep VALUES ('', 0);
