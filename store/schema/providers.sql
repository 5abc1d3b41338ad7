-- Most harnesses turn dots into underscores, so it is that form of a name that must be unique.
CREATE TABLE tool_names (
    tenant_id TEXT NOT NULL REFERENCES tenants,
    flat_name TEXT NOT NULL,
    provider_id TEXT NOT NULL REFERENCES assets,
    PRIMARY KEY (tenant_id, flat_name)
) STRICT, WITHOUT ROWID;

CREATE INDEX tool_names_by_provider ON tool_names (provider_id);

-- How a provider differs from its approved revision.
CREATE TABLE drift (
    provider_id TEXT NOT NULL REFERENCES assets,
    subject TEXT NOT NULL CHECK (subject IN ('tool', 'profile')),
    name TEXT NOT NULL, -- a tool's is the upstream's own
    change TEXT NOT NULL,
    noticed_at INTEGER NOT NULL,
    PRIMARY KEY (provider_id, subject, name)
) STRICT, WITHOUT ROWID;
