CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    scope_id TEXT NOT NULL REFERENCES scopes,
    principal_id TEXT NOT NULL REFERENCES principals,
    reader_id TEXT NOT NULL, -- the one person who may read it, or '' for everyone in the scope
    flow TEXT NOT NULL,
    title TEXT NOT NULL,
    phase TEXT NOT NULL CHECK (phase IN (
        'queued', 'running', 'waiting-review', 'waiting-input', 'delivered', 'failed', 'cancelled', 'unknown'
    )),
    input_revision_id TEXT NOT NULL,
    input_sha256 TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    revision INTEGER NOT NULL, -- rises with every change of phase
    -- What a tool task calls.
    provider_id TEXT,
    tool TEXT,
    tool_digest TEXT, -- of the definition and rules that the arguments were checked against
    writes INTEGER NOT NULL,
    args_digest TEXT,
    -- How it went.
    fence INTEGER,
    evidence_id TEXT,
    error BLOB,
    cancel_requested_at INTEGER,
    -- A write whose caller has not had the answer, and since when that caller is gone.
    answer_owed INTEGER NOT NULL,
    left_at INTEGER,
    traceparent TEXT -- the caller's, for the upstream
) STRICT, WITHOUT ROWID;

CREATE INDEX tasks_by_reader ON tasks (scope_id, reader_id, id);
CREATE INDEX undelivered_tasks ON tasks (phase, scope_id, reader_id, id) WHERE phase <> 'delivered';
CREATE INDEX joinable_tasks ON tasks (principal_id, args_digest) WHERE left_at IS NOT NULL OR phase = 'unknown';
CREATE INDEX attended_tasks ON tasks (id) WHERE answer_owed AND left_at IS NULL;

CREATE TABLE operations (
    fence INTEGER PRIMARY KEY AUTOINCREMENT, -- only rises, also across a restore
    id TEXT NOT NULL,
    task_id TEXT NOT NULL REFERENCES tasks,
    revision_id TEXT NOT NULL, -- the provider's or the skill's revision, pinned at the claim
    worker_id TEXT, -- NULL: the embedded worker, whose lease ends with the process
    leased_at INTEGER NOT NULL,
    lease_expires_at INTEGER,
    dispatched_at INTEGER, -- the intent: committed before a byte is sent
    ended_at INTEGER,
    lease_lost INTEGER NOT NULL DEFAULT 0 -- then the fence is old, and no report under it counts
) STRICT;

-- How many tasks each principal has queued, so that the limit on them costs no count.
CREATE TABLE backlogs (
    principal_id TEXT PRIMARY KEY,
    queued INTEGER NOT NULL CHECK (queued >= 0)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER backlog_on_insert AFTER INSERT ON tasks WHEN new.phase = 'queued' BEGIN
    INSERT INTO backlogs VALUES (new.principal_id, 1) ON CONFLICT DO UPDATE SET queued = queued + 1;
END;

CREATE TRIGGER backlog_on_move AFTER UPDATE OF phase ON tasks
WHEN (new.phase = 'queued') <> (old.phase = 'queued') BEGIN
    INSERT INTO backlogs VALUES (new.principal_id, 1)
    ON CONFLICT DO UPDATE SET queued = queued + iif(new.phase = 'queued', 1, -1);
END;

CREATE INDEX remote_leases ON operations (lease_expires_at) WHERE lease_expires_at IS NOT NULL AND ended_at IS NULL;

CREATE TABLE workers (
    principal_id TEXT PRIMARY KEY REFERENCES principals,
    last_seen_at INTEGER,
    draining INTEGER NOT NULL DEFAULT 0,
    revoked_at INTEGER
) STRICT, WITHOUT ROWID;

-- How an unknown was settled, other than by a late answer.
CREATE TABLE reconciliations (
    task_id TEXT PRIMARY KEY REFERENCES tasks,
    happened INTEGER NOT NULL,
    principal_id TEXT NOT NULL REFERENCES principals,
    statement TEXT,
    check_task_id TEXT REFERENCES tasks,
    created_at INTEGER NOT NULL,
    CHECK ((statement IS NULL) <> (check_task_id IS NULL))
) STRICT, WITHOUT ROWID;
