-- Inputs that were replaced. The current one is on the task.
CREATE TABLE superseded_inputs (
    task_id TEXT NOT NULL REFERENCES tasks,
    id TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    superseded_by TEXT NOT NULL,
    superseded_at INTEGER NOT NULL,
    PRIMARY KEY (task_id, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE pending_inputs (
    id TEXT PRIMARY KEY,
    task_id TEXT NOT NULL REFERENCES tasks,
    scope_id TEXT NOT NULL REFERENCES scopes,
    owner_id TEXT NOT NULL REFERENCES principals,
    input_revision_id TEXT NOT NULL,
    reason TEXT NOT NULL CHECK (reason IN ('question', 'refused')),
    status TEXT NOT NULL CHECK (status IN ('open', 'answered', 'expired', 'superseded', 'withdrawn')),
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    closed_at INTEGER,
    request BLOB NOT NULL,
    response BLOB,
    key TEXT NOT NULL -- the upstream's own name for its question
) STRICT;

CREATE INDEX pending_inputs_by_task ON pending_inputs (task_id);
CREATE INDEX open_inputs_by_owner ON pending_inputs (owner_id, scope_id) WHERE status = 'open';
CREATE INDEX open_inputs_by_expiry ON pending_inputs (expires_at) WHERE status = 'open';
