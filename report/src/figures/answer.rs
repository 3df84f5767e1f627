//! The first screen's figure.

use coppice_analysis::{Answer, Layout, Values};

use super::{Figure, MEAN, draw_mean, parameter_axis};
use crate::chart::palette::{BLUE, GREEN, INK};
use crate::chart::{Key, Path, Plot};
use crate::text;
use crate::view::View;

const SHADE: f64 = 0.14;

/// The gain of the configuration to start with as each parameter moves, with the values to use shaded.
pub fn around(view: &View, answer: &Answer, name: String) -> Option<Figure> {
    let rows: Vec<_> = answer.ranking.iter().filter_map(|row| Some((row.parameter, row.values.as_ref()?))).collect();
    let gains = || rows.iter().flat_map(|(_, values)| &values.settings).filter_map(|setting| setting.gain);
    // The poorest values are so much worse than the rest that their intervals would flatten every curve.
    let y = view.gain_axis(
        "Gain",
        answer.metric,
        gains().map(|gain| gain.value).chain(gains().filter_map(|gain| Some(gain.interval?.high))),
    );
    let panel = |&(parameter, values): &(usize, &Values)| {
        let labels =
            values.settings.iter().map(|setting| view.part.setting_in_words(parameter, setting.value.as_ref()));
        let (x, ordered) =
            parameter_axis(view.part.parameter_name(parameter), labels, values.settings[0].value.as_ref());
        let mut plot = Plot::new(view.widths.panel(rows.len(), 140.0), x, y.clone(), &[]);
        let [left, right] = [*values.safe.start() as f64 - 0.4, *values.safe.end() as f64 + 0.4].map(|at| plot.x(at));
        plot.canvas.fill(Path::default().rectangle((left, plot.top), right - left, plot.height), GREEN, SHADE);
        let known = || values.settings.iter().enumerate().filter_map(|(at, setting)| Some((at as f64, setting.gain?)));
        let spans = known()
            .filter_map(|(at, gain)| gain.interval.map(|interval| (at, interval.low.max(y.start()), interval.high)));
        draw_mean(&mut plot, known().map(|(at, gain)| (at, gain.value)), &Vec::from_iter(spans), ordered);
        if let Some(gain) = values.settings[values.chosen].gain {
            plot.canvas.ring(plot.at((values.chosen as f64, gain.value)), INK);
        }
        plot.canvas
    };
    let mut legend = vec![
        (Key::Ring(INK), "start with"),
        (Key::Area(GREEN, SHADE), "values to use"),
        (Key::Line(MEAN), if answer.datasets.len() > 1 { "mean over datasets" } else { "gain" }),
    ];
    legend.extend(gains().any(|gain| gain.interval.is_some()).then_some((Key::Area(BLUE, 0.16), "95% interval")));
    let fitted = if view.part.layout == Layout::Complete { "" } else { " What was not trained is a fitted effect." };
    let caption = format!(
        "The gain over the defaults as one parameter moves and the others stay, on the results that chose it. Higher \
         is better. A good value can lie outside the shade, if it is not safe with all the others' shaded values. \
         Intervals are cut off at the foot.{fitted}"
    );
    let title = format!("{} around the configuration to start with", text::capitalised(view.metric(answer.metric)));
    Figure::of_panels(view.widths, name, title, caption, &legend, rows.iter().map(panel).collect())
}
