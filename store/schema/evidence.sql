CREATE TABLE evidence (
    id TEXT PRIMARY KEY,
    task_id TEXT NOT NULL REFERENCES tasks, -- whoever may read the task may read its evidence
    fence INTEGER NOT NULL REFERENCES operations,
    sha256 TEXT NOT NULL,
    size INTEGER NOT NULL,
    sanitized INTEGER NOT NULL,
    plain_http INTEGER NOT NULL,
    stale INTEGER NOT NULL, -- reported too late to count, and kept for reconciling
    created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX stale_evidence ON evidence (task_id) WHERE stale;
