CREATE TABLE credentials (
    id TEXT PRIMARY KEY,
    sealed BLOB NOT NULL,
    set_by TEXT NOT NULL REFERENCES principals,
    set_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
