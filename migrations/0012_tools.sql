-- The column `lightgbm` of studies and results names all that a result is made with, joined by ' + ': LightGBM as its
-- version alone, and any other learner or function as its name and version. A worker lists those others that it has.
ALTER TABLE workers ADD COLUMN tools TEXT NOT NULL DEFAULT '[]';
