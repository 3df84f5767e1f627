//! The single-factor model of a scenario and its checks: the thesis's figures 5.16, 6.2 and 6.3.

use coppice_analysis::{ALPHA, Scenario};

use super::Figure;
use super::effects::{level_axis, short_label};
use crate::chart::palette::{self, BLUE, GRID, INK, MUTED, ORANGE};
use crate::chart::{Anchor, Axis, Font, Key, Path, Pen, Plot, Shape, extent, shorten};
use crate::text;
use crate::view::View;

/// About one stem for every two pixels.
const MOST_STEMS: usize = 400;

pub fn single_factor(view: &View, scenario: &Scenario) -> Option<Figure> {
    let (metric, measure) = (scenario.metric, &view.part.metrics[scenario.metric]);
    let (mu, gains) = (
        measure.gain_of(scenario.mean?),
        Vec::from_iter(scenario.levels.iter().map(|level| measure.gain_of(level.mean))),
    );
    let overall = Pen::new(INK, 1.0);
    let mean_label = format!("overall mean, μ = {}", view.gain(metric, mu));
    let legend = [
        (Key::Line(overall), &*mean_label),
        (Key::Area(BLUE, 1.0), "better than μ"),
        (Key::Area(ORANGE, 1.0), "worse than μ"),
    ];
    let (low, high) = extent(gains.iter().copied())?;
    let room = 0.1 * (high - low);
    let y = view.gain_axis("Clipped gain", metric, [low - room, high + room]);
    let mut plot = Plot::new((view.widths.wide, 260.0), level_axis(view, scenario).0, y, &legend);
    let pooled = gains.len().div_ceil(MOST_STEMS);
    let (mut above, mut below) = (Path::default(), Path::default());
    for (index, chunk) in gains.chunks(pooled).enumerate() {
        let foot = plot.at(((index * pooled) as f64 + (chunk.len() - 1) as f64 / 2.0, mu));
        let (low, high) = extent(chunk.iter().copied())?;
        if high > mu {
            above.down(foot, plot.y(high) - foot.1);
        }
        if low < mu {
            below.down(foot, plot.y(low) - foot.1);
        }
    }
    let width = (0.62 * plot.width * pooled as f64 / gains.len() as f64).min(14.0);
    for (path, colour) in [(above, BLUE), (below, ORANGE)] {
        plot.canvas.stroke(&path, Pen::new(colour, width).faded(0.85));
    }
    plot.horizontal(mu, overall);
    let extremes = scenario.extremes.filter(|_| high > low);
    for (word, level) in extremes.into_iter().flat_map(|extreme| [("best", extreme.best), ("worst", extreme.worst)]) {
        let (x, y) = plot.at((level as f64, gains[level]));
        let y = y + if gains[level] > mu { -9.0 } else { 9.0 };
        let (shape, colour) = if word == "best" { (Shape::Diamond, BLUE) } else { (Shape::Square, ORANGE) };
        plot.canvas.marker((x, y), shape, 4.5, colour);
        let (anchor, shift) =
            if x > plot.left + plot.width / 2.0 { (Anchor::End, -10.0) } else { (Anchor::Start, 10.0) };
        let (font, room) = (Font::LABEL.bold(), (x - plot.left).max(plot.left + plot.width - x) - 10.0);
        let label = font.shorten(&format!("{word}: {}", short_label(scenario, level)), room);
        plot.canvas.text((x + shift, y), &label, font.anchored(anchor));
    }
    let mut caption =
        "Each bar is a level's effect τ: its mean clipped gain, less the overall mean. Best and worst are by \
                       that clipped mean, as the thesis marks them."
            .to_owned();
    if scenario.axes.len() > 1 {
        caption += &format!(" Labels give {}.", view.parameters(scenario.node).collect::<Vec<_>>().join(", "));
    }
    if pooled > 1 {
        caption += &format!(" A bar stands for {pooled} neighbouring levels, and reaches their largest effects.");
    }
    Some(Figure::new(format!("{}-model", view.scenario_id(scenario)), "Single-factor plot", caption, plot.canvas))
}

pub fn qq(view: &View, scenario: &Scenario) -> Option<Figure> {
    let qq = scenario.qq.as_ref()?;
    let (first, last) = extent(qq.points.iter().map(|point| point.0))?;
    let fit = [first, last].map(|x| (x, qq.intercept + qq.slope * x));
    let x = Axis::linear("Normal quantile", [first, last]);
    let y = view.gain_axis("Residual", scenario.metric, qq.points.iter().chain(&fit).map(|point| point.1));
    let (pen, label) = (Pen::new(ORANGE, 1.3), format!("least squares, R² = {}", text::resolved(qq.r_squared, 0.1)));
    let mut plot = Plot::new(
        (if scenario.conover.is_some() { view.widths.half } else { view.widths.wide }, 270.0),
        x,
        y,
        &[(Key::Marker(Shape::Circle, BLUE), "residuals"), (Key::Line(pen), &label)],
    );
    plot.canvas.stroke(&plot.line(fit), pen);
    plot.canvas.stroke(&plot.dots(qq.points.iter().copied()), Pen::new(BLUE, 4.2).round().faded(0.8));
    let caption = "Normal residuals would lie on the line.";
    Some(Figure::new(format!("{}-qq", view.scenario_id(scenario)), "Normal Q-Q plot", caption, plot.canvas))
}

pub fn conover(view: &View, scenario: &Scenario) -> Option<Figure> {
    let conover = scenario.conover.as_ref().filter(|conover| conover.levels.len() > 1)?;
    let labels: Vec<_> = conover.levels.iter().map(|&level| shorten(&short_label(scenario, level), 18)).collect();
    let shade = |share| palette::blend(palette::BLUES, share);
    let classes = [
        (0.001, shade(1.0), "p < 0.001"),
        (0.01, shade(0.7), "< 0.01"),
        (ALPHA, shade(0.35), "< 0.05"),
        (2.0, GRID, "≥ 0.05"),
    ];
    let legend = classes.map(|(_, colour, label)| (Key::Area(colour, 1.0), label));
    let title = shorten(&view.parameters(scenario.node).collect::<Vec<_>>().join(", "), 44);
    let (x, y) = (Axis::names(&title, &labels), Axis::names(&title, &labels).reversed());
    let mut plot = Plot::new((view.widths.half, 270.0), x, y, &legend);
    let cell = (plot.width / labels.len() as f64, plot.height / labels.len() as f64);
    let pairs =
        || (0..labels.len()).flat_map(|row| (0..labels.len()).map(move |column| (row, column))).filter(|(a, b)| a != b);
    let class = |p: f64| classes.iter().position(|class| p < class.0).unwrap_or(classes.len() - 1);
    let mut paths = classes.map(|_| Path::default());
    for (row, column) in pairs() {
        let (x, y) = plot.at((column as f64 - 0.5, row as f64));
        paths[class(conover.p[row][column])].across((x + 0.5, y), cell.0 - 1.0);
    }
    for (path, class) in paths.iter().zip(classes) {
        plot.canvas.stroke(path, Pen::new(class.1, cell.1 - 1.0));
    }
    for (row, column) in pairs().filter(|_| cell.0 >= 44.0) {
        let p = conover.p[row][column];
        let colour = if p < ALPHA { classes[class(p)].1.contrasting() } else { MUTED };
        plot.canvas.text(plot.at((column as f64, row as f64)), &text::p_value(p), Font::TICK.coloured(colour));
    }
    let caption = "Which pairs of levels differ, after Holm's correction.";
    Some(Figure::new(format!("{}-conover", view.scenario_id(scenario)), "Conover's test", caption, plot.canvas))
}
