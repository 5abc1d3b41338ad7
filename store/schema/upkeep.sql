-- One row, in a backup that has not been served yet.
CREATE TABLE backup_mark (taken_at INTEGER NOT NULL) STRICT;

-- For each scope that expires call bodies: the last task that was looked at, and when to go on.
CREATE TABLE body_expiry (
    scope_id TEXT PRIMARY KEY REFERENCES scopes,
    last_task_id TEXT NOT NULL,
    due_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
