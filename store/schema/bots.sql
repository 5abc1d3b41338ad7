-- A bot is here while both it and its trigger are running.
CREATE TABLE armed_bots (
    bot_id TEXT PRIMARY KEY REFERENCES assets,
    scope_id TEXT NOT NULL REFERENCES scopes,
    due_at INTEGER, -- a schedule's cursor: its next occurrence
    owed_since INTEGER, -- the first occurrence that came while the run before it was still queued
    source TEXT -- the name that it watches, or the start of one followed by *
) STRICT, WITHOUT ROWID;

CREATE INDEX due_bots ON armed_bots (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX watching_bots ON armed_bots (scope_id, source) WHERE source IS NOT NULL;

-- Bots that the hub disabled because their owner may no longer run anything in their scope.
CREATE TABLE orphaned_bots (
    bot_id TEXT PRIMARY KEY REFERENCES assets,
    since INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE bot_runs (
    id TEXT PRIMARY KEY,
    bot_id TEXT NOT NULL REFERENCES assets,
    revision_id TEXT NOT NULL REFERENCES revisions,
    reader_id TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('pending', 'started', 'failed')),
    created_at INTEGER NOT NULL,
    cause BLOB NOT NULL, -- shown as the run's `trigger`
    details BLOB, -- what the event said; once the run is admitted, only its task has that
    task_id TEXT UNIQUE REFERENCES tasks,
    error_code TEXT,
    CHECK ((task_id IS NOT NULL) = (status = 'started') AND (error_code IS NOT NULL) = (status = 'failed'))
) STRICT;

CREATE INDEX runs_by_bot ON bot_runs (bot_id);
CREATE INDEX runs_by_reader ON bot_runs (bot_id, reader_id);
CREATE INDEX pending_bot_runs ON bot_runs (created_at) WHERE status = 'pending';
CREATE INDEX failed_bot_runs ON bot_runs (reader_id, created_at) WHERE status = 'failed';

CREATE TABLE webhook_secrets (
    bot_id TEXT PRIMARY KEY REFERENCES assets,
    owner_id TEXT NOT NULL REFERENCES principals, -- it opens nothing once the bot is someone else's
    sha256 TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- A webhook is the source of one bot, and so of one scope.
CREATE TABLE webhook_events (
    bot_id TEXT NOT NULL REFERENCES assets,
    external_id TEXT NOT NULL,
    digest TEXT NOT NULL,
    run_id TEXT NOT NULL REFERENCES bot_runs,
    PRIMARY KEY (bot_id, external_id)
) STRICT, WITHOUT ROWID;

-- The bytes that a bot last heard of, so that many readers of one change cause one run.
CREATE TABLE sightings (
    bot_id TEXT NOT NULL REFERENCES assets,
    reader_id TEXT NOT NULL,
    provider_id TEXT NOT NULL,
    name TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    PRIMARY KEY (bot_id, reader_id, provider_id, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE webhook_deliveries (
    id TEXT PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES bot_runs,
    profile TEXT NOT NULL,
    profile_digest TEXT NOT NULL,
    body BLOB NOT NULL,
    attempts INTEGER NOT NULL,
    due_at INTEGER, -- NULL once it has arrived or been given up
    failure TEXT -- of the latest attempt
) STRICT;

CREATE INDEX deliveries_by_run ON webhook_deliveries (run_id);
CREATE INDEX due_deliveries ON webhook_deliveries (due_at) WHERE due_at IS NOT NULL;
