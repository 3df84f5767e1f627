//! The century of years that are written with two digits.

use crate::text::date::{self, Calendar};

/// Two-digit years past this one are more likely a century early than in the future.
const LAST_LIKELY_YEAR: i32 = 2029;
/// A run of years whose middle would be later than this one lies in the past.
const LAST_LIKELY_MIDDLE: i32 = 2040;
/// A shorter gap between years is chance.
const CLEAR_GAP: i32 = 4;

/// Sets of years, a bit for each last two digits.
#[derive(Default)]
pub struct Century {
    seen: u128,
    of_two_digits: u128,
}

impl Century {
    /// `moment` is the field's value in the usual century, and `read` gives it for another `latest_year`.
    pub fn add(&mut self, moment: f64, read: impl Fn(i32) -> Option<f64>) {
        let usual = Calendar::USUAL_LATEST_YEAR - 99..=Calendar::USUAL_LATEST_YEAR;
        let Some(year) = date::year_of(moment).filter(|year| usual.contains(year)) else { return };
        let bit = 1 << (year % 100);
        if self.seen & bit == 0 && read(Calendar::USUAL_LATEST_YEAR - 100) != Some(moment) {
            self.of_two_digits |= bit;
        }
        self.seen |= bit;
    }

    /// Where the usual century would put some years far in the future: the `latest_year` that keeps them together.
    pub fn better_latest_year(&self) -> Option<i32> {
        let years = Vec::from_iter((0..100).filter(|year| self.of_two_digits >> year & 1 == 1));
        let first_late = years.iter().position(|year| 2000 + year > LAST_LIKELY_YEAR)?;
        if 2000 + years[first_late] > Calendar::USUAL_LATEST_YEAR {
            return None;
        }
        // The years lie on a circle, which the turn of the hundred years must cut somewhere.
        let gap_after = |index: usize| (years[(index + 1) % years.len()] - years[index] - 1).rem_euclid(100) + 1;
        let widest = (0..years.len()).max_by_key(|&index| gap_after(index))?;
        if gap_after(widest) < CLEAR_GAP.max(2 * gap_after((first_late + years.len() - 1) % years.len())) {
            return Some(LAST_LIKELY_YEAR);
        }
        let (last, span) = (2000 + years[widest], 100 - gap_after(widest));
        Some(if last - span / 2 > LAST_LIKELY_MIDDLE { last - 100 } else { last })
    }

    /// The `latest_year` whose hundred years hold a model's own dates, with more room after them than before.
    ///
    /// `None` if some year has two digits, and those dates span more.
    pub fn latest_year_around(&self, [first, last]: [f64; 2]) -> Option<i32> {
        if self.of_two_digits == 0 {
            return Some(Calendar::USUAL_LATEST_YEAR);
        }
        let (first, last) = (date::year_of(first)?, date::year_of(last)?);
        let room = 99 - (last - first);
        (room >= 0).then_some(last + room * 2 / 3)
    }
}
