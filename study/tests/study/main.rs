//! The study crate: the file, the tree, planning, metrics and the stored split.

mod file;
mod metrics;
mod plan;
mod split;
mod support;
mod tree;
