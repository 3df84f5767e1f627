//! Colours that stay apart under the common kinds of colour blindness. Colour never carries a meaning alone: a shape,
//! a position or a label goes with it.

use std::fmt::Write;

use maud::Render;

#[derive(Clone, Copy, PartialEq)]
pub struct Colour(u32);

pub const INK: Colour = Colour(0x1f2933);
pub const MUTED: Colour = Colour(0x5f6b76);
pub const GREY: Colour = Colour(0x9aa5af);
pub const GRID: Colour = Colour(0xe6e9ec);
pub const WHITE: Colour = Colour(0xffffff);
/// Also "better".
pub const BLUE: Colour = Colour(0x0072b2);
/// Also "worse".
pub const ORANGE: Colour = Colour(0xd55e00);
pub const GREEN: Colour = Colour(0x009e73);

/// Okabe and Ito's palette, less its yellow, which is too faint on white.
pub const SERIES: [Colour; 7] =
    [BLUE, Colour(0xe69f00), GREEN, Colour(0xcc79a7), Colour(0x56b4e9), ORANGE, Colour(0x333333)];

/// Viridis, from dark to light.
pub const SEQUENTIAL: &[Colour] = &[
    Colour(0x440154),
    Colour(0x472d7b),
    Colour(0x3b528b),
    Colour(0x2c728e),
    Colour(0x21918c),
    Colour(0x28ae80),
    Colour(0x5ec962),
    Colour(0xaddc30),
    Colour(0xfde725),
];

/// From worse, through no change, to better.
pub const DIVERGING: &[Colour] =
    &[Colour(0xa63f00), Colour(0xeb9a55), Colour(0xf5f4f1), Colour(0x6db0d8), Colour(0x04548a)];

pub const BLUES: &[Colour] = &[Colour(0xeef3f7), Colour(0x6db0d8), Colour(0x04548a)];

pub fn series(index: usize) -> Colour {
    SERIES[index % SERIES.len()]
}

/// The colour at `share`, from 0 to 1, along a ramp.
pub fn blend(ramp: &[Colour], share: f64) -> Colour {
    let position = share.clamp(0.0, 1.0) * (ramp.len() - 1) as f64;
    let index = (position as usize).min(ramp.len() - 2);
    let channel = |shift: u32| {
        let (from, to) = (ramp[index].channel(shift), ramp[index + 1].channel(shift));
        ((from + (to - from) * (position - index as f64)).round() as u32) << shift
    };
    Colour(channel(16) | channel(8) | channel(0))
}

impl Colour {
    fn channel(self, shift: u32) -> f64 {
        f64::from(self.0 >> shift & 0xff)
    }

    /// Each from 0 to 1.
    pub(super) fn rgb(self) -> [f32; 3] {
        [16, 8, 0].map(|shift| self.channel(shift) as f32 / 255.0)
    }

    /// The colour of text that can be read on this one.
    pub fn contrasting(self) -> Self {
        if 0.3 * self.channel(16) + 0.59 * self.channel(8) + 0.11 * self.channel(0) > 125.0 { INK } else { WHITE }
    }
}

impl Render for Colour {
    fn render_to(&self, buffer: &mut String) {
        let _ = write!(buffer, "#{:06x}", self.0);
    }
}
