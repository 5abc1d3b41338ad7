CREATE TABLE oauth_clients (
    id TEXT PRIMARY KEY, -- ours, or the address of the client's metadata document
    name TEXT NOT NULL,
    redirect_uris BLOB NOT NULL, -- JSON
    allowed_at INTEGER -- when a person first allowed it; until then it may make way for newer ones
) STRICT;

CREATE TABLE oauth_codes (
    sha256 TEXT PRIMARY KEY,
    client_id TEXT NOT NULL REFERENCES oauth_clients,
    session_id TEXT NOT NULL REFERENCES tokens, -- in which the person consented
    scope_id TEXT NOT NULL REFERENCES scopes,
    redirect_uri TEXT,
    challenge TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    token_id TEXT REFERENCES tokens -- what it was traded for
) STRICT, WITHOUT ROWID;

-- One consent's tokens. A refresh replaces the secrets here and in the agent token's row, and adds no row.
CREATE TABLE oauth_families (
    token_id TEXT PRIMARY KEY REFERENCES tokens,
    client_id TEXT NOT NULL REFERENCES oauth_clients,
    stem_sha256 TEXT NOT NULL UNIQUE, -- of the part that all its refresh tokens share
    refresh_sha256 TEXT NOT NULL,
    ends_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
