//! The study crate: the file, the tree, planning, metrics and the stored split.

mod design;
mod file;
mod metrics;
mod plan;
mod split;
mod support;
mod tree;
