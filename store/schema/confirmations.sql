CREATE TABLE confirmations (
    id TEXT PRIMARY KEY,
    principal_id TEXT NOT NULL REFERENCES principals,
    scope_id TEXT NOT NULL REFERENCES scopes,
    tool TEXT NOT NULL,
    tool_digest TEXT NOT NULL,
    args_digest TEXT NOT NULL,
    arguments_sha256 TEXT NOT NULL,
    summary TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    confirmed_at INTEGER, -- by the person, outside the call; the row goes when it is used
    UNIQUE (principal_id, args_digest, tool, tool_digest)
) STRICT;

CREATE INDEX confirmations_by_expiry ON confirmations (expires_at);
