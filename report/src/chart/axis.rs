//! One axis: where a value falls along it, its ticks and its title.

use super::shorten;
use crate::text;

#[derive(Clone)]
pub struct Axis {
    pub(super) title: String,
    /// Each tick's value and label.
    pub(super) ticks: Vec<(f64, String)>,
    pub(super) kind: Kind,
    from: f64,
    to: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Linear,
    Log,
    /// Evenly spaced steps of an ordered quantity. Labels that would collide may be left out.
    Steps,
    /// Unordered names. Each keeps its label.
    Names,
}

/// The least and the greatest of the finite values.
pub fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.map(|value| (value, value)).reduce(|(low, high), (value, _)| (low.min(value), high.max(value)))
}

impl Axis {
    /// Covers `values` with a little room, and has ticks at round numbers.
    pub fn linear(title: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        let (mut low, mut high) = extent(values).unwrap_or((0.0, 1.0));
        // Equal values, or ones that differ by rounding alone, still need an axis with a length.
        if high - low <= (1e-9 * high.abs()).max(1e-300) {
            let room = if high.abs() > 1e-290 { 0.05 * high.abs() } else { 1.0 };
            (low, high) = (low - room, high + room);
        }
        let room = 0.05 * (high - low);
        Self::between(title, low - room, high + room)
    }

    /// From zero, as bars need.
    pub fn from_zero(title: impl Into<String>, most: f64) -> Self {
        Self::between(title, 0.0, if most > 0.0 { 1.05 * most } else { 1.0 })
    }

    pub fn between(title: impl Into<String>, from: f64, to: f64) -> Self {
        let rough = (to - from) / 6.5;
        let power = 10f64.powf(rough.log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= rough).unwrap_or(10.0);
        let first = (from / step).ceil();
        let values = (0..8).map(|index| (first + f64::from(index)) * step).filter(|&value| value <= to + 1e-9 * step);
        let ticks = values.map(|value| (value, text::tick(value, step))).collect();
        Self { title: title.into(), ticks, kind: Kind::Linear, from, to }
    }

    /// Logarithmic if the values are positive and span more than `ratio`, else linear.
    pub fn log_beyond(ratio: f64, title: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values).unwrap_or((0.0, 1.0));
        if !(low > 0.0 && high / low > ratio) {
            return Self::linear(title, [low, high]);
        }
        let room = 0.06 * (high.log10() - low.log10());
        let (from, to) = (low.log10() - room, high.log10() + room);
        let factors: &[f64] = if to - from > 3.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
        let powers = (from.floor() as i32..=to.ceil() as i32).step_by(((to - from) / 8.0).ceil() as usize);
        let values = powers.flat_map(|power| factors.iter().map(move |factor| factor * 10f64.powi(power)));
        let ticks =
            values.filter(|value| (from..=to).contains(&value.log10())).map(|v| (v, text::tick(v, v))).collect();
        Self { title: format!("{} (log scale)", title.into()), ticks, kind: Kind::Log, from, to }
    }

    /// One band for each label, centred on 0, 1, 2 and so on.
    pub fn steps(title: impl Into<String>, labels: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let tick = |(index, label): (usize, String)| (index as f64, label);
        let ticks: Vec<_> = labels.into_iter().map(|label| shorten(label.as_ref(), 60)).enumerate().map(tick).collect();
        Self { title: title.into(), to: ticks.len().max(1) as f64 - 0.5, ticks, kind: Kind::Steps, from: -0.5 }
    }

    pub fn names(title: impl Into<String>, labels: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { kind: Kind::Names, ..Self::steps(title, labels) }
    }

    /// For an axis whose numbers mean nothing.
    pub fn without_ticks(self) -> Self {
        Self { ticks: Vec::new(), ..self }
    }

    /// For counts.
    pub fn whole(mut self) -> Self {
        self.ticks.retain(|(value, _)| (value - value.round()).abs() < 1e-9);
        self.ticks.iter_mut().for_each(|(value, label)| *label = text::number(value.round()));
        self
    }

    /// For shares of one.
    pub fn in_percent(mut self) -> Self {
        self.ticks.iter_mut().for_each(|(value, label)| *label = format!("{}%", text::number(100.0 * *value)));
        self
    }

    /// Drops the room before zero, so that bars stand on the axis's start.
    pub fn starting_at_zero(mut self) -> Self {
        self.ticks.retain(|tick| tick.0 >= 0.0);
        Self { from: 0.0, ..self }
    }

    pub fn reversed(self) -> Self {
        Self { from: self.to, to: self.from, ..self }
    }

    /// The value at which a linear axis starts.
    pub fn start(&self) -> f64 {
        self.from
    }

    /// How far along the axis `value` lies: 0 at its start and 1 at its end.
    pub fn share(&self, value: f64) -> f64 {
        let value = if self.kind == Kind::Log { value.log10() } else { value };
        (value - self.from) / (self.to - self.from)
    }

    pub(super) fn has_grid(&self) -> bool {
        matches!(self.kind, Kind::Linear | Kind::Log)
    }
}
