//! Tests of the analysis, all through its public functions.

mod answers;
mod awkward;
mod compare;
mod costs;
mod csv;
mod folder;
mod guidance;
mod objectives;
mod permutation;
mod recommend;
mod reference;
mod replicates;
mod samples;
mod scenarios;
mod settings;
mod tables;
mod tuning;
