//! One module for each command.

pub mod analyze;
pub mod compare;
pub mod completions;
pub mod control;
pub mod demo;
pub mod export;
pub mod init;
pub mod inspect;
pub mod launch;
pub mod list;
pub mod openml;
pub mod plan;
pub mod predict;
pub mod predictor;
pub mod recommend;
pub mod run;
pub mod serve;
pub mod status;
pub mod submit;
pub mod token;
pub mod upkeep;
pub mod verify;
pub mod worker;
