//! Tests of the analysis, all through its public functions.

mod awkward;
mod csv;
mod permutation;
mod recommend;
mod reference;
mod scenarios;
mod settings;
mod tables;
mod tuning;
