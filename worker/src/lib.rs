//! The pull loop, the split cache and the trainer process.

pub mod train;
