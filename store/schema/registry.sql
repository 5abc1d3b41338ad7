-- What an import noticed about a revision, for its reviewer.
CREATE TABLE import_warnings (
    revision_id TEXT PRIMARY KEY REFERENCES revisions,
    warnings BLOB NOT NULL
) STRICT, WITHOUT ROWID;

-- Who received which revision of an instruction.
CREATE TABLE deliveries (
    revision_id TEXT NOT NULL REFERENCES revisions,
    principal_id TEXT NOT NULL REFERENCES principals,
    target TEXT NOT NULL,
    first_at INTEGER NOT NULL,
    last_at INTEGER NOT NULL,
    PRIMARY KEY (revision_id, principal_id, target)
) STRICT, WITHOUT ROWID;

-- The assets that were running when their product line was removed, and come back with it.
CREATE TABLE hidden_members (
    asset_id TEXT PRIMARY KEY REFERENCES assets
) STRICT, WITHOUT ROWID;

CREATE INDEX staged_blobs ON blobs (size) WHERE holders = 0 AND inline <> x'';
