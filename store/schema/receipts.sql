CREATE TABLE receipts (
    principal_id TEXT NOT NULL,
    scope TEXT NOT NULL,
    action TEXT NOT NULL,
    key TEXT NOT NULL,
    digest TEXT NOT NULL,
    reply BLOB NOT NULL,
    expires_at INTEGER NOT NULL,
    UNIQUE (principal_id, scope, action, key)
) STRICT;
