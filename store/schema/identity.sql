CREATE TABLE tenants (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE scopes (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL REFERENCES tenants,
    name TEXT NOT NULL COLLATE NOCASE,
    root INTEGER NOT NULL,
    policy BLOB NOT NULL DEFAULT x'7b7d', -- JSON; at first {}
    created_at INTEGER NOT NULL,
    UNIQUE (tenant_id, name)
) STRICT, WITHOUT ROWID;

CREATE UNIQUE INDEX one_root_scope ON scopes (tenant_id) WHERE root;

CREATE TABLE principals (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL REFERENCES tenants,
    name TEXT NOT NULL COLLATE NOCASE,
    kind TEXT NOT NULL CHECK (kind IN ('person', 'worker')),
    password_hash TEXT,
    password_reset_at INTEGER, -- by the host's operator
    -- Who the person is at the identity provider, and their groups (JSON) at their last sign-in there.
    idp_issuer TEXT,
    idp_subject TEXT,
    idp_groups BLOB,
    suspended_at INTEGER,
    suspended_by TEXT REFERENCES principals,
    created_at INTEGER NOT NULL,
    UNIQUE (tenant_id, name)
) STRICT, WITHOUT ROWID;

CREATE UNIQUE INDEX one_person_per_identity ON principals (tenant_id, idp_issuer, idp_subject)
WHERE idp_subject IS NOT NULL;

CREATE TABLE grants (
    principal_id TEXT NOT NULL REFERENCES principals,
    scope_id TEXT NOT NULL REFERENCES scopes,
    role TEXT NOT NULL CHECK (role IN ('guest', 'member', 'administrator')),
    by_group INTEGER NOT NULL DEFAULT FALSE, -- it follows the person's groups
    PRIMARY KEY (principal_id, scope_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX grants_by_scope ON grants (scope_id, role);

CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    sha256 TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    principal_id TEXT NOT NULL REFERENCES principals,
    scope_id TEXT REFERENCES scopes, -- the only scope that the token reaches, if it is bound to one
    name TEXT,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    revoked_at INTEGER,
    family_id TEXT REFERENCES tokens -- of a renewed session: the token that its login gave
) STRICT, WITHOUT ROWID;

CREATE INDEX tokens_by_principal ON tokens (principal_id, kind);
CREATE INDEX unrevoked_tokens ON tokens (principal_id) WHERE revoked_at IS NULL; -- each run leaves a revoked one

CREATE TABLE invitations (
    id TEXT PRIMARY KEY,
    sha256 TEXT NOT NULL UNIQUE,
    -- Both are set by the approval.
    principal_id TEXT UNIQUE REFERENCES principals,
    expires_at INTEGER
) STRICT, WITHOUT ROWID;
