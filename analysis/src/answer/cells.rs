//! The answer's numbers and values as its tables and sentences write them.

use coppice_study::Value;

use crate::configuration::value_label;
use crate::text::{self, share};
use crate::{Estimate, Handling, Measure, Part, Ranked};

impl Part {
    /// One value of a parameter; `None` is a default that is not known.
    pub fn setting_in_words(&self, parameter: usize, value: Option<&Value>) -> String {
        value.map_or("default".to_owned(), |value| value_label(&self.parameters[parameter], value))
    }

    /// The parameter's value in the configuration to use.
    pub fn chosen_in_words(&self, row: &Ranked) -> Option<String> {
        let values = row.values.as_ref()?;
        Some(self.setting_in_words(row.parameter, values.settings[values.chosen].value.as_ref()))
    }

    /// The values to use: "0.03 to 0.1", or "dart or gbdt".
    pub fn safe_in_words(&self, row: &Ranked) -> Option<String> {
        let values = row.values.as_ref()?;
        let safe = &values.settings[values.safe.clone()];
        let name = &self.parameters[row.parameter];
        let is_on_scale = |value: &Value| value.as_number().is_some() || value.is_no_limit_for(name);
        let values = safe.iter().map(|setting| setting.value.as_ref());
        let (on_scale, choices): (Vec<_>, Vec<_>) = values.partition(|value| value.is_some_and(is_on_scale));
        let in_words = |value: Option<&Value>| self.setting_in_words(row.parameter, value);
        let range = match on_scale[..] {
            [low, .., high] => Some(format!("{} to {}", in_words(low), in_words(high))),
            _ => on_scale.first().copied().map(in_words),
        };
        Some(Vec::from_iter(range.into_iter().chain(choices.into_iter().map(in_words))).join(" or "))
    }
}

impl Handling {
    pub fn words(self) -> &'static str {
        match self {
            Self::Tune => "tune",
            Self::Set => "set",
            Self::Leave => "leave alone",
        }
    }
}

impl Measure {
    /// A change in the metric as a gain, which is positive where the change is for the better.
    pub fn gain_of(&self, delta: f64) -> f64 {
        if self.higher_is_better { delta } else { 0.0 - delta }
    }

    /// [`Self::gain_of`] both ends of an interval, the lower first.
    pub fn gains_of(&self, (low, high): (f64, f64)) -> (f64, f64) {
        if self.higher_is_better { (low, high) } else { (self.gain_of(high), self.gain_of(low)) }
    }

    /// A comparable gain, with its sign. Positive is better.
    pub fn gain(&self, gain: f64) -> String {
        format!("{}{}", if gain > 0.0 { "+" } else { "" }, self.rough_amount(gain))
    }

    /// "-0.001 to +0.004".
    pub fn gain_interval(&self, gain: &Estimate) -> Option<String> {
        let interval = gain.interval.filter(|interval| interval.low < interval.high)?;
        Some(format!("{} to {}", self.gain(interval.low), self.gain(interval.high)))
    }

    /// "+0.002 (95% interval -0.001 to +0.004)".
    pub(crate) fn gain_with_interval(&self, gain: &Estimate) -> String {
        let interval = self.gain_interval(gain).map(|interval| format!(" (95% interval {interval})"));
        self.gain(gain.value) + &interval.unwrap_or_default()
    }

    /// [`Self::amount`] to two digits, which is as many as a gain is known to.
    pub fn rough_amount(&self, amount: f64) -> String {
        if self.relative { format!("{}%", text::rough(100.0 * amount)) } else { text::rough(amount) }
    }
}

impl Estimate {
    /// Of a share: "31% to 52%".
    pub fn share_interval(&self) -> Option<String> {
        let (low, high) = self.interval.map(|interval| (share(interval.low), share(interval.high)))?;
        (low != high).then(|| format!("{low} to {high}"))
    }
}
