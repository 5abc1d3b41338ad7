CREATE TABLE verdicts (
    task_id TEXT NOT NULL REFERENCES tasks,
    position INTEGER NOT NULL,
    at INTEGER NOT NULL,
    operation_id TEXT NOT NULL,
    input_revision_id TEXT NOT NULL,
    rule_id TEXT NOT NULL, -- a hook, or the provider whose host policy judged
    rule_name TEXT NOT NULL,
    rule_version INTEGER NOT NULL,
    point TEXT NOT NULL,
    line INTEGER,
    original_sha256 TEXT NOT NULL,
    decision TEXT NOT NULL CHECK (decision IN ('pass', 'block', 'failed')),
    code TEXT,
    facts BLOB, -- they may quote the call, so only the task's readers see them
    PRIMARY KEY (task_id, position),
    CHECK ((code IS NULL) = (decision = 'pass'))
) STRICT, WITHOUT ROWID;
