CREATE TABLE search_states (
    record_id TEXT PRIMARY KEY REFERENCES materials,
    state TEXT NOT NULL CHECK (state IN ('pending', 'indexed', 'not-utf-8')),
    passages INTEGER NOT NULL -- how many are in the index, so that a restart goes on from there
) STRICT, WITHOUT ROWID;

CREATE INDEX pending_searches ON search_states (record_id) WHERE state = 'pending';

CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    record_id TEXT NOT NULL REFERENCES materials,
    is_name INTEGER NOT NULL,
    text TEXT NOT NULL
) STRICT;

-- The words of each passage, under the passage's id.
CREATE VIRTUAL TABLE passage_words USING fts5 (
    words, content = '', columnsize = 0, tokenize = 'unicode61 remove_diacritics 2'
);
