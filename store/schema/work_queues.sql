CREATE TABLE assignments (
    task_id TEXT PRIMARY KEY REFERENCES tasks,
    assignee_id TEXT REFERENCES principals,
    due_at INTEGER,
    assigned_at INTEGER NOT NULL,
    open INTEGER NOT NULL -- whether it is in the assignee's queue
) STRICT, WITHOUT ROWID;

CREATE INDEX open_assignments ON assignments (assignee_id) WHERE open;

CREATE TRIGGER assignment_ends_with_task AFTER UPDATE OF phase ON tasks
WHEN new.phase = 'delivered' OR new.phase = 'failed' OR new.phase = 'cancelled' BEGIN
    UPDATE assignments SET open = 0 WHERE task_id = new.id;
END;

-- What ended badly up to this instant, this person has seen.
CREATE TABLE dismissals (
    principal_id TEXT NOT NULL REFERENCES principals,
    scope_id TEXT NOT NULL REFERENCES scopes,
    up_to INTEGER NOT NULL,
    PRIMARY KEY (principal_id, scope_id)
) STRICT, WITHOUT ROWID;

-- A direct call that goes well enters none of these.
CREATE INDEX submitted_tasks ON tasks (principal_id, scope_id, created_at)
WHERE phase = 'waiting-review' OR phase = 'waiting-input'
    OR (flow NOT GLOB 'tool-call/*' AND (phase = 'queued' OR phase = 'running'));
CREATE INDEX exceptional_tasks ON tasks (scope_id, reader_id, phase, updated_at)
WHERE phase = 'failed' OR phase = 'unknown';
CREATE INDEX lapsed_approvals ON approvals (scope_id, expires_at) WHERE status = 'expired' OR status = 'superseded';
CREATE INDEX lapsed_inputs ON pending_inputs (owner_id, scope_id, closed_at)
WHERE status = 'expired' OR status = 'superseded';
