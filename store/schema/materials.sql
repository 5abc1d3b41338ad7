-- One row is one permission to read some bytes. An id may have several rows, each with a reader of its own.
CREATE TABLE materials (
    record_id TEXT PRIMARY KEY, -- sorts by time
    id TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('original', 'evidence', 'artifact', 'claim', 'snapshot')),
    scope_id TEXT NOT NULL REFERENCES scopes,
    reader_id TEXT NOT NULL, -- the one person who may read it, or '' for everyone in the scope
    restricted INTEGER NOT NULL, -- it came from a provider whose results its reader may not share
    name TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    size INTEGER NOT NULL,
    media_type TEXT NOT NULL,
    principal_id TEXT NOT NULL REFERENCES principals,
    task_id TEXT REFERENCES tasks,
    created_at INTEGER NOT NULL,
    facts BLOB NOT NULL, -- what is particular to the kind
    CHECK (reader_id <> '' OR NOT restricted)
) STRICT, WITHOUT ROWID;

CREATE INDEX materials_by_id ON materials (id, reader_id);
CREATE INDEX materials_by_reader ON materials (scope_id, reader_id, kind, record_id);
CREATE INDEX materials_by_task ON materials (task_id) WHERE task_id IS NOT NULL;

CREATE TABLE sources (
    id TEXT PRIMARY KEY,
    scope_id TEXT NOT NULL REFERENCES scopes,
    reader_id TEXT NOT NULL,
    provider_id TEXT NOT NULL, -- the connector that reads it, or '' for one that people upload
    name TEXT NOT NULL,
    current_id TEXT REFERENCES materials, -- the revision that was seen last
    UNIQUE (scope_id, reader_id, provider_id, name)
) STRICT, WITHOUT ROWID;

CREATE INDEX sources_by_current ON sources (current_id);

CREATE TABLE source_revisions (
    source_id TEXT NOT NULL REFERENCES sources,
    sha256 TEXT NOT NULL,
    record_id TEXT NOT NULL REFERENCES materials,
    PRIMARY KEY (source_id, sha256)
) STRICT, WITHOUT ROWID;
