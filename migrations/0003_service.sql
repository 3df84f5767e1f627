-- How the analysis failed; `analysis_error` says why. NULL for a failure from before this column.
ALTER TABLE studies ADD COLUMN analysis_failure TEXT;

-- Counts the changes to `runs`, so that of two reports at once, the later cannot undo the earlier.
ALTER TABLE jobs ADD COLUMN reports BIGINT NOT NULL DEFAULT 0;
-- The `serial` of its checkpoint, or 0. It only goes up, so an older checkpoint cannot replace a newer one.
ALTER TABLE jobs ADD COLUMN checkpoint BIGINT NOT NULL DEFAULT 0;

-- Finds the smallest queued job of a study. No job's memory is negative; saying so hides this index from claims, which
-- must walk the queue in its order.
CREATE INDEX jobs_queued_by_memory ON jobs (study_id, memory) WHERE state = 'queued' AND memory >= 0;

-- The trainer's state in the middle of a job, as bytes that only a trainer reads and checks.
CREATE TABLE checkpoints (
    job BIGINT NOT NULL,
    -- The attempt in the high 32 bits, and the checkpoint's number within the attempt in the low.
    serial BIGINT NOT NULL,
    chunk BIGINT NOT NULL,
    data BYTEA NOT NULL,
    PRIMARY KEY (job, serial, chunk)
);
