-- A lab's members, and whose each study is.

CREATE TABLE members (
    name TEXT PRIMARY KEY,
    -- The SHA-256 of the token, so that neither the database nor a backup gives the token away.
    token_hash TEXT NOT NULL,
    added_at BIGINT NOT NULL
);

-- One row for each study. These are not columns of `studies`, where SQLite would read the definition to reach them.
CREATE TABLE submissions (
    study_id BIGINT PRIMARY KEY REFERENCES studies ON DELETE CASCADE,
    owner TEXT,
    priority BIGINT NOT NULL DEFAULT 0,
    -- A time is 0 where it is not known, as for a study of release 0.1.0.
    submitted_at BIGINT NOT NULL DEFAULT 0,
    -- When its present jobs were made, which is again each time that it grows.
    planned_at BIGINT NOT NULL DEFAULT 0,
    -- It means something only while the study's state is 'finished'.
    finished_at BIGINT NOT NULL DEFAULT 0
);

-- Results belong to splits, which studies share. These two tables say which results make up a study's results table,
-- for the view `study_results`. The coordinator fills them from the study's definition.
CREATE TABLE study_repeats (
    study_id BIGINT NOT NULL REFERENCES studies ON DELETE CASCADE,
    dataset BIGINT NOT NULL,
    repeat BIGINT NOT NULL,
    split TEXT NOT NULL,
    PRIMARY KEY (study_id, dataset, repeat)
);

CREATE TABLE study_runs (
    study_id BIGINT NOT NULL REFERENCES studies ON DELETE CASCADE,
    dataset BIGINT NOT NULL,
    node TEXT NOT NULL,
    -- As in `results`.
    run TEXT NOT NULL,
    -- A JSON array of tree counts. Each is one row of the results table on each of the dataset's splits.
    trees TEXT NOT NULL,
    -- A JSON object of the values in effect, less the tree count.
    parameters TEXT NOT NULL
);
CREATE INDEX study_runs_by_dataset ON study_runs (study_id, dataset);
