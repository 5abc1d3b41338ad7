CREATE TABLE assets (
    id TEXT PRIMARY KEY,
    scope_id TEXT NOT NULL REFERENCES scopes,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('draft', 'approved', 'running', 'disabled', 'declined', 'superseded')),
    revision_id TEXT REFERENCES revisions, -- the latest approved one
    owner_id TEXT NOT NULL REFERENCES principals,
    created_at INTEGER NOT NULL,
    UNIQUE (scope_id, kind, name),
    CHECK ((revision_id IS NOT NULL) = (state IN ('approved', 'running', 'disabled')))
) STRICT, WITHOUT ROWID;

CREATE TABLE revisions (
    id TEXT PRIMARY KEY,
    asset_id TEXT NOT NULL REFERENCES assets,
    number INTEGER NOT NULL,
    sha256 TEXT NOT NULL, -- of the canonical JSON of kind, name, manifest and files
    state TEXT NOT NULL CHECK (state IN ('draft', 'approved', 'declined', 'superseded')),
    author_id TEXT NOT NULL REFERENCES principals,
    created_at INTEGER NOT NULL,
    manifest BLOB NOT NULL,
    files BLOB NOT NULL,
    UNIQUE (asset_id, number)
) STRICT;

CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    task_id TEXT NOT NULL REFERENCES tasks,
    scope_id TEXT NOT NULL REFERENCES scopes,
    input_revision_id TEXT NOT NULL,
    applicant_id TEXT NOT NULL REFERENCES principals,
    action TEXT NOT NULL,
    target_identity TEXT NOT NULL,
    action_digest TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('pending', 'approved', 'declined', 'superseded', 'expired', 'withdrawn')),
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    decider_id TEXT REFERENCES principals,
    decision_mode TEXT CHECK (decision_mode IN ('independent', 'self', 'override')),
    decided_at INTEGER,
    reason TEXT
) STRICT, WITHOUT ROWID;

CREATE INDEX approvals_by_scope ON approvals (scope_id, id);
CREATE INDEX approvals_by_status ON approvals (scope_id, status, id);
CREATE INDEX approvals_by_task ON approvals (task_id);
CREATE INDEX pending_approvals ON approvals (expires_at) WHERE status = 'pending';

CREATE TABLE approval_items (
    approval_id TEXT NOT NULL REFERENCES approvals,
    position INTEGER NOT NULL,
    revision_id TEXT NOT NULL REFERENCES revisions,
    PRIMARY KEY (approval_id, position)
) STRICT, WITHOUT ROWID;

CREATE INDEX approval_items_by_revision ON approval_items (revision_id);
