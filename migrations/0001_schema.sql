-- The schema, in SQL that both Postgres and SQLite accept. A released migration never changes: add another.
-- Times are milliseconds since 1970 on the database's clock. Only TEXT columns may be NULL; backups rely on it.

-- One row. Submitting, steering and deleting lock it, so that they happen one at a time.
CREATE TABLE meta (
    -- Ids are never used twice, so a lease on a job that was dropped can match no other.
    next_id BIGINT NOT NULL,
    -- A submission that was planned before a delete may count on results that are gone, and is planned again.
    deletions BIGINT NOT NULL,
    generated_token TEXT
);
INSERT INTO meta (next_id, deletions) VALUES (1, 0);

CREATE TABLE splits (
    hash TEXT PRIMARY KEY,
    chunks BIGINT NOT NULL,
    -- An upload that no study has named yet is safe from a delete until then.
    keep_until BIGINT NOT NULL
);

CREATE TABLE split_chunks (
    hash TEXT NOT NULL REFERENCES splits ON DELETE CASCADE,
    chunk BIGINT NOT NULL,
    data BYTEA NOT NULL,
    PRIMARY KEY (hash, chunk)
);

CREATE TABLE studies (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL CONSTRAINT one_study_of_a_name UNIQUE,
    state TEXT NOT NULL CONSTRAINT known_study_state CHECK (state IN ('running', 'paused', 'cancelled', 'finished')),
    -- Goes up whenever the outputs become stale, so that a slow analysis cannot store old ones.
    revision BIGINT NOT NULL,
    lightgbm TEXT NOT NULL,
    -- Counted before each start, so that an analysis that kills the coordinator does not do so for ever.
    analyses BIGINT NOT NULL DEFAULT 0,
    analysis_error TEXT,
    -- The resolved study as JSON. Last, because SQLite reads through a long value to reach the columns after it.
    definition TEXT NOT NULL
);

CREATE TABLE study_splits (
    study_id BIGINT NOT NULL REFERENCES studies ON DELETE CASCADE,
    hash TEXT NOT NULL REFERENCES splits,
    PRIMARY KEY (hash, study_id)
);

-- Counters, which change in the same commit as the job, so that status never counts jobs or results.
CREATE TABLE datasets (
    study_id BIGINT NOT NULL REFERENCES studies ON DELETE CASCADE,
    dataset BIGINT NOT NULL,
    name TEXT NOT NULL,
    results_total BIGINT NOT NULL,
    results_done BIGINT NOT NULL,
    jobs_total BIGINT NOT NULL,
    jobs_done BIGINT NOT NULL DEFAULT 0,
    cost_total DOUBLE PRECISION NOT NULL,
    cost_done DOUBLE PRECISION NOT NULL DEFAULT 0,
    -- That of its largest job.
    memory BIGINT NOT NULL,
    PRIMARY KEY (study_id, dataset),
    CONSTRAINT nothing_is_counted_twice CHECK (results_done <= results_total AND jobs_done <= jobs_total)
);

-- Jobs, attempts and results have no foreign keys: every report would lock the one row that they point to.
CREATE TABLE jobs (
    id BIGINT PRIMARY KEY,
    study_id BIGINT NOT NULL,
    dataset BIGINT NOT NULL,
    repeat BIGINT NOT NULL,
    split TEXT NOT NULL,
    -- Its place in the study's queue. Ordering by id would tempt the planner to walk the primary key.
    turn BIGINT NOT NULL,
    memory BIGINT NOT NULL,
    -- Estimated seconds for each of its runs.
    run_cost DOUBLE PRECISION NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued'
        CONSTRAINT known_job_state CHECK (state IN ('queued', 'running', 'done', 'failed')),
    not_before BIGINT NOT NULL DEFAULT 0,
    -- The latest lease. `attempt` goes up with every claim and never down.
    attempt BIGINT NOT NULL DEFAULT 0,
    worker TEXT NOT NULL DEFAULT '',
    incarnation TEXT NOT NULL DEFAULT '',
    started BIGINT NOT NULL DEFAULT 0,
    deadline BIGINT NOT NULL DEFAULT 0,
    crashes BIGINT NOT NULL DEFAULT 0,
    -- Workers lost under it since it last recorded a run.
    losses BIGINT NOT NULL DEFAULT 0,
    -- The latest crash or loss: where, and why.
    failed_on TEXT NOT NULL DEFAULT '',
    reason TEXT,
    runs_left BIGINT NOT NULL,
    -- Those runs, as JSON.
    runs TEXT NOT NULL,
    CONSTRAINT done_when_no_run_is_left CHECK ((state = 'done') = (runs_left = 0)),
    CONSTRAINT a_failure_has_a_reason CHECK (state <> 'failed' OR reason IS NOT NULL)
);
CREATE INDEX jobs_queued ON jobs (study_id, turn) WHERE state = 'queued';
CREATE INDEX jobs_queued_by_split ON jobs (split, study_id, turn) WHERE state = 'queued';
-- The deadline is in no index, so that a heartbeat writes to none.
CREATE INDEX jobs_running ON jobs (worker) WHERE state = 'running';
CREATE INDEX jobs_troubled ON jobs (study_id, state, turn) WHERE reason IS NOT NULL;

-- Every lease that has ended.
CREATE TABLE attempts (
    study_id BIGINT NOT NULL,
    job BIGINT NOT NULL,
    attempt BIGINT NOT NULL,
    worker TEXT NOT NULL,
    started BIGINT NOT NULL,
    ended BIGINT NOT NULL,
    outcome TEXT NOT NULL CONSTRAINT known_outcome CHECK (outcome IN ('done', 'returned', 'crashed', 'rejected', 'lost')),
    reason TEXT,
    PRIMARY KEY (study_id, job, attempt)
);

CREATE TABLE results (
    split TEXT NOT NULL,
    lightgbm TEXT NOT NULL,
    -- The first 128 bits of the SHA-256 of `params`, which can be too long for an index.
    run TEXT NOT NULL,
    trees BIGINT NOT NULL,
    params TEXT NOT NULL,
    worker TEXT NOT NULL,
    -- A JSON object: for each metric a number that reads back to the same bits, or the reason why there is none.
    scores TEXT NOT NULL,
    CONSTRAINT each_result_once PRIMARY KEY (split, lightgbm, run, trees)
);

CREATE TABLE workers (
    id TEXT PRIMARY KEY,
    incarnation TEXT NOT NULL,
    host TEXT NOT NULL,
    version TEXT NOT NULL,
    lightgbm TEXT NOT NULL,
    slots BIGINT NOT NULL,
    memory BIGINT NOT NULL,
    -- The name of the study that it is confined to.
    study TEXT,
    last_seen BIGINT NOT NULL,
    benched TEXT,
    has_left BIGINT NOT NULL DEFAULT 0
);

-- The files of a finished study's output folder.
CREATE TABLE outputs (
    study_id BIGINT NOT NULL REFERENCES studies ON DELETE CASCADE,
    path TEXT NOT NULL,
    chunk BIGINT NOT NULL,
    data BYTEA NOT NULL,
    PRIMARY KEY (study_id, path, chunk)
);
