"""The search index's tables, as the first format has them."""

SEARCH_TABLES = """
-- One index for each distinct content that was searched. Its row is written after its terms.
CREATE TABLE search_indexes (key TEXT PRIMARY KEY, passages BLOB NOT NULL);

-- For each term of an index, the passages that hold it and its weight in each.
CREATE TABLE search_terms (key TEXT NOT NULL, term TEXT NOT NULL, postings BLOB NOT NULL,
    PRIMARY KEY (key, term)) WITHOUT ROWID;

-- Embeddings, outside any version, under their model and a hash of their text.
CREATE TABLE search_vectors (model TEXT NOT NULL, text BLOB NOT NULL, vector BLOB NOT NULL,
    UNIQUE (model, text));
"""
