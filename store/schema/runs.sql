CREATE TABLE runs (
    task_id TEXT PRIMARY KEY REFERENCES tasks,
    revision_id TEXT NOT NULL REFERENCES revisions, -- of the skill
    trial INTEGER NOT NULL,
    runner TEXT, -- NULL: whichever its host has for the scope
    worker TEXT, -- a name; NULL: the embedded worker
    tools BLOB NOT NULL, -- JSON: all that it may call
    confirmed BLOB NOT NULL, -- JSON: those of them that were confirmed in advance
    trigger BLOB NOT NULL, -- JSON: what started it
    token_id TEXT UNIQUE REFERENCES tokens,
    -- What was seen to load the skill.
    harness TEXT,
    harness_version TEXT
) STRICT, WITHOUT ROWID;

CREATE INDEX trials_by_revision ON runs (revision_id) WHERE trial = 1;

-- Which harnesses have loaded a revision, so that saying so does not read all of its runs.
CREATE TABLE loaders (
    revision_id TEXT NOT NULL REFERENCES revisions,
    harness TEXT NOT NULL,
    version TEXT NOT NULL, -- '' if it named none
    PRIMARY KEY (revision_id, harness, version)
) STRICT, WITHOUT ROWID;

CREATE TABLE run_calls (
    task_id TEXT PRIMARY KEY REFERENCES tasks,
    run_id TEXT NOT NULL REFERENCES runs
) STRICT, WITHOUT ROWID;

CREATE INDEX calls_by_run ON run_calls (run_id);

-- What a trial tried to call beyond the tools that its draft declares. None of it was sent.
CREATE TABLE undeclared_calls (
    run_id TEXT NOT NULL REFERENCES runs,
    tool TEXT NOT NULL,
    PRIMARY KEY (run_id, tool)
) STRICT, WITHOUT ROWID;
