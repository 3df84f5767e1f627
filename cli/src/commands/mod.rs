//! One module for each command.

pub mod analyze;
pub mod completions;
pub mod control;
pub mod init;
pub mod inspect;
pub mod launch;
pub mod openml;
pub mod recommend;
pub mod serve;
pub mod status;
pub mod upkeep;
pub mod worker;
