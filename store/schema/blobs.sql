CREATE TABLE blobs (
    sha256 TEXT NOT NULL UNIQUE,
    size INTEGER NOT NULL,
    holders INTEGER NOT NULL DEFAULT 1,
    inline BLOB -- NULL: the bytes are in a file
) STRICT;
