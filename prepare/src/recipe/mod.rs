//! From features to the matrix that a learner sees.
//!
//! A [`Layout`] says which columns the matrix has. [`fit`] learns their values from training rows alone, and gives an
//! [`Encoding`], which is stored with a model and applied unchanged to any other rows. The matrix starts with one column
//! for each feature, in their order, and goes on with the added ones.
//!
//! A split's hash covers these numbers, so they come only from arithmetic that rounds alike on every machine.

mod calendar;
mod encoding;
mod fit;
mod layout;
mod means;
mod ridge;
mod text;
mod training;

pub use self::encoding::{Encoding, FeatureEncoding, Recipe, STAND_INS, ValueEncoding};
pub use self::fit::{Fitted, fit};
pub use self::layout::{Extra, Layout};
pub use self::training::Training;
