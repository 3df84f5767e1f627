//! Wording that messages in every crate share.

pub mod suggest;
pub mod text;
