//! Training on LightGBM itself, for the settings that the grower does not cover and when the grower is turned off.

mod binned;
mod budget;
mod family;
mod shape;
mod whole;

pub use self::binned::Binned;
pub use self::whole::fit;
use crate::family::Family;
use crate::library::LightgbmError;
use crate::member::Member;
use crate::stopping::Watch;

/// A run that fails does not stop the others; the first error is returned at the end.
pub fn train(family: &mut Family, binned: &Binned, members: Vec<Member>) -> Result<(), LightgbmError> {
    match Watch::of(family.params) {
        None => family::train(family, binned, members),
        Some(watch) => {
            let outcomes = members.into_iter().map(|member| whole::train_until_stopped(family, binned, member, watch));
            outcomes.fold(Ok(()), Result::and)
        }
    }
}
