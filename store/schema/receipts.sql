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

-- What the hub's own MCP tools answered. These never expire.
CREATE TABLE control_receipts (
    id TEXT PRIMARY KEY,
    principal_id TEXT NOT NULL REFERENCES principals,
    scope TEXT NOT NULL, -- as the request named it, or '' for whichever applies
    tool TEXT NOT NULL,
    key TEXT NOT NULL,
    digest TEXT NOT NULL,
    scope_ids TEXT NOT NULL, -- a JSON list of the scopes that the answer can tell of
    task_id TEXT REFERENCES tasks,
    sha256 TEXT NOT NULL,
    size INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    UNIQUE (principal_id, tool, key, scope)
) STRICT;

CREATE INDEX control_receipts_by_task ON control_receipts (task_id) WHERE task_id IS NOT NULL;
