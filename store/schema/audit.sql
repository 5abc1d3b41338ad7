CREATE TABLE audit (
    seq INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    scope_id TEXT NOT NULL,
    principal_id TEXT,
    token_id TEXT,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    task_id TEXT,
    facts BLOB NOT NULL
) STRICT;

CREATE INDEX audit_by_scope ON audit (scope_id);
CREATE INDEX audit_by_task ON audit (task_id) WHERE task_id IS NOT NULL;
