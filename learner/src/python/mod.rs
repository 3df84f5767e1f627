//! The learners that train in a Python child.

pub(crate) mod catboost;
mod library;
pub(crate) mod own;
pub(crate) mod scikit_learn;
pub(crate) mod xgboost;

pub(crate) use self::library::Library;
