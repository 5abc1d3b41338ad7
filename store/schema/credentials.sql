-- A revision's manifest names a credential's id. A shared one has one row, a personal one a row for each person.
CREATE TABLE credentials (
    id TEXT NOT NULL,
    holder_id TEXT NOT NULL, -- empty for a shared one
    provider_id TEXT NOT NULL REFERENCES assets,
    sealed BLOB NOT NULL,
    set_by TEXT NOT NULL REFERENCES principals,
    set_at INTEGER NOT NULL,
    lapsed INTEGER NOT NULL DEFAULT 0, -- the authorization server has ended this login
    PRIMARY KEY (id, holder_id)
) STRICT;

CREATE INDEX credentials_by_provider ON credentials (provider_id);

CREATE TABLE signing_keys (
    id TEXT PRIMARY KEY,
    public BLOB NOT NULL, -- a JWK
    sealed BLOB, -- the private key, until it is replaced
    replaced_at INTEGER,
    CHECK ((sealed IS NULL) = (replaced_at IS NOT NULL))
) STRICT;
