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
-- Calls are nearly all of the audit, and pay nothing for this one.
CREATE INDEX audit_beside_calls ON audit (scope_id) WHERE action <> 'tool.call';
CREATE INDEX audit_by_task ON audit (task_id) WHERE task_id IS NOT NULL;
