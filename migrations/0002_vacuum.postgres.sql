-- A claim walks past the index entries of claimed jobs until they are vacuumed. By default that waits for a fifth of
-- the table, so claims would slow down as jobs pile up.
ALTER TABLE jobs SET (
    autovacuum_vacuum_scale_factor = 0,
    autovacuum_vacuum_threshold = 10000,
    vacuum_index_cleanup = on,
    fillfactor = 85
);

-- Splits are compressed already.
ALTER TABLE split_chunks ALTER COLUMN data SET STORAGE EXTERNAL;
