-- A lease outlasts its training while the worker waits for the coordinator, as in an outage. Workers therefore say for
-- how long each lease has kept a trainer busy. This is the latest figure for the job's present lease.
ALTER TABLE jobs ADD COLUMN busy_ms BIGINT NOT NULL DEFAULT 0;
-- The same at its latest report. A pace goes by this, since nothing says how much work the time since then has done.
ALTER TABLE jobs ADD COLUMN reported_ms BIGINT NOT NULL DEFAULT 0;
-- The estimated seconds of the runs that were left when that lease began.
ALTER TABLE jobs ADD COLUMN leased_cost DOUBLE PRECISION NOT NULL DEFAULT 0;
-- The part of a lease in which no trainer was busy with it.
ALTER TABLE attempts ADD COLUMN idle_ms BIGINT NOT NULL DEFAULT 0;

-- Who last paused, resumed or cancelled the study.
ALTER TABLE submissions ADD COLUMN steered_by TEXT;
