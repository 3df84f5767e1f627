//! The figures of a comparison.

use coppice_analysis::Estimate;
use coppice_analysis::compare::{Compared, Contest, CurvePoint};

use super::{Figure, ZERO};
use crate::chart::palette::{self, BLUE, Colour, GREY, INK, ORANGE};
use crate::chart::{Anchor, Axis, Canvas, Font, Key, Path, Pen, Plot, Shape, Widths};
use crate::text;

const ROW: f64 = 18.0;
/// Between the bars of a critical-difference diagram.
const BAR_GAP: f64 = 7.0;
/// More datasets than this go without their names.
const MOST_NAMED: usize = 40;

pub fn against_fits(compared: &Compared, widths: Widths) -> Option<Figure> {
    let canvas = curves(compared, widths, "Fits", |point| Some(point.fits as f64))?;
    let caption = "The expected score of the best of so many configurations, drawn at random. One half of the test rows \
        chooses, and the other scores. Bands are 95% intervals over datasets, less how hard each dataset is.";
    Some(Figure::new("against-fits".to_owned(), "Best score against fits", caption, canvas))
}

pub fn against_time(compared: &Compared, widths: Widths) -> Option<Figure> {
    let canvas = curves(compared, widths, "CPU seconds a dataset", |point| point.seconds)?;
    let caption = "The same searches, with each configuration trained alone. Times from different machines cannot be \
        compared.";
    Some(Figure::new("against-time".to_owned(), "Best score against CPU time", caption, canvas))
}

fn curves(
    compared: &Compared,
    widths: Widths,
    title: &str,
    cost: impl Fn(&CurvePoint) -> Option<f64>,
) -> Option<Canvas> {
    let placed = |curve: &Vec<CurvePoint>| curve.iter().map(|point| Some((cost(point)?, point.score))).collect();
    let curves: Vec<Vec<(f64, Estimate)>> = compared.curves.iter().map(placed).collect::<Option<_>>()?;
    curves.first()?;
    let (points, measure) = (curves.iter().flatten(), &compared.measure);
    let x = Axis::log_beyond(4.0, title, points.clone().map(|&(cost, _)| cost));
    let scores = points.flat_map(|(_, score)| ends(score));
    let y = match measure.relative {
        true => {
            Axis::linear(format!("{}, against the average", text::capitalised(&measure.title)), scores).in_percent()
        }
        false => Axis::linear(format!("Mean {}", measure.title), scores),
    };
    let key = |index: usize| Key::Marker(Shape::series(index), palette::series(index));
    let legend = Vec::from_iter(compared.methods.iter().enumerate().map(|(index, name)| (key(index), name.as_str())));
    let mut plot = Plot::new((widths.half, 220.0), x, y, &legend);
    for (index, curve) in curves.iter().enumerate() {
        let spans = Vec::from_iter(curve.iter().map(|(cost, score)| (*cost, ends(score)[0], ends(score)[1])));
        plot.band(&spans, palette::series(index), 0.13);
    }
    for (index, curve) in curves.iter().enumerate() {
        let (colour, points) = (palette::series(index), curve.iter().map(|&(cost, score)| (cost, score.value)));
        plot.canvas.stroke(&plot.line(points.clone()), Pen::new(colour, 1.8));
        points.for_each(|point| plot.canvas.marker(plot.at(point), Shape::series(index), 3.2, colour));
    }
    Some(plot.canvas)
}

/// Those of its interval, or the value twice.
pub(super) fn ends(estimate: &Estimate) -> [f64; 2] {
    estimate.interval.map_or([estimate.value; 2], |interval| [interval.low, interval.high])
}

/// Demšar's diagram, with the bars that the tests of the pairs give.
pub fn critical_difference(compared: &Compared, contest: &Contest, widths: Widths) -> Option<Figure> {
    compared.datasets.get(1)?;
    let (count, cliques) = (contest.standings.len(), contest.cliques());
    let label = |place: usize| {
        let standing = &contest.standings[place];
        let name = Font::LABEL.shorten(&compared.methods[standing.method], 0.3 * widths.wide - 40.0);
        format!("{name} ({:.2})", standing.mean_rank)
    };
    let margin = (0..count).map(|place| Font::LABEL.width(&label(place))).fold(0.0, f64::max) + 16.0;
    let (length, axis) = (widths.wide - 2.0 * margin, 42.0);
    let x = |rank: f64| margin + length * (rank - 1.0) / (count - 1) as f64;
    let first_row = axis + BAR_GAP * cliques.len() as f64 + 20.0;
    let mut canvas = Canvas::new(widths.wide, first_row + ROW * count.div_ceil(2) as f64 - 6.0);

    canvas.text((widths.wide / 2.0, 9.0), "Mean rank (1 is best)", Font::TITLE);
    let mut rule = Path::default();
    rule.across((margin, axis), length);
    for rank in (1..=count).step_by((26.0 * (count - 1) as f64 / length).ceil() as usize) {
        rule.down((x(rank as f64), axis), -5.0);
        canvas.text((x(rank as f64), axis - 13.0), &rank.to_string(), Font::TICK);
    }
    canvas.stroke(&rule, Pen::new(INK, 1.0));
    for (place, standing) in contest.standings.iter().enumerate() {
        let (row, edge, gap, anchor) = match place < count.div_ceil(2) {
            true => (place, margin - 8.0, -4.0, Anchor::End),
            false => (count - 1 - place, margin + length + 8.0, 4.0, Anchor::Start),
        };
        let (at, y) = (x(standing.mean_rank), first_row + ROW * row as f64);
        canvas.stroke(&Path::through([(at, axis), (at, y), (edge, y)]), Pen::new(GREY, 1.0));
        canvas.text((edge + gap, y), &label(place), Font::LABEL.anchored(anchor));
    }
    for (index, (first, last)) in cliques.into_iter().enumerate() {
        let [from, to] = [first, last].map(|place| x(contest.standings[place].mean_rank));
        let start = (from - 3.0, axis + 10.0 + BAR_GAP * index as f64);
        canvas.stroke(Path::default().across(start, to - from + 6.0), Pen::new(BLUE, 3.5).round());
    }
    let caption = "A bar joins methods that the tests cannot tell apart. That does not show them to be equal.";
    Some(Figure::new("critical-difference".to_owned(), "Critical-difference diagram", caption, canvas))
}

/// The leader against the next, dataset by dataset.
pub fn gains(compared: &Compared, contest: &Contest, widths: Widths) -> Option<Figure> {
    compared.datasets.get(1)?;
    let (pair, measure) = (&contest.pairs[0], &compared.measure);
    let mut rows = Vec::from_iter(compared.datasets.iter().zip(pair.by_dataset.iter().copied()));
    rows.sort_by(|a, b| b.1.total_cmp(&a.1));
    let x = Axis::linear(format!("Gain in {}", measure.title), rows.iter().map(|row| row.1).chain([0.0]));
    let y = Axis::names("", rows.iter().map(|row| row.0)).reversed();
    let (y, row) = if rows.len() > MOST_NAMED { (y.without_ticks(), 320.0 / rows.len() as f64) } else { (y, ROW) };
    let [ahead, behind] = [pair.method, pair.against].map(|method| format!("{} wins", compared.methods[method]));
    let legend = [(Key::Area(BLUE, 1.0), ahead.as_str()), (Key::Area(ORANGE, 1.0), behind.as_str())];
    let x = if measure.relative { x.in_percent() } else { x };
    let mut plot = Plot::new((widths.wide, row * rows.len() as f64), x, y, &legend);
    for (index, (name, gain)) in rows.into_iter().enumerate() {
        let (corner, length) = ((plot.x(0.0), plot.y(index as f64) - 0.35 * row), plot.x(gain) - plot.x(0.0));
        plot.canvas.with_tip(&format!("{name}: {}", measure.gain(gain)), |canvas| {
            canvas.fill(
                Path::default().rectangle(corner, length, 0.7 * row),
                if gain > 0.0 { BLUE } else { ORANGE },
                1.0,
            );
        });
    }
    plot.vertical(0.0, ZERO);
    let title = format!("{} against {}", compared.methods[pair.method], compared.methods[pair.against]);
    Some(Figure::new("gains".to_owned(), title, "The two that rank best, on each dataset.", plot.canvas))
}

pub fn importances(compared: &Compared, widths: Widths) -> Option<Figure> {
    let studies = Vec::from_iter(compared.importances.iter().enumerate().filter(|(_, shares)| !shares.is_empty()));
    let most = compared.importances.iter().flatten().map(|(_, share)| ends(share)[1]).fold(0.0, f64::max);
    let width = if widths == Widths::COLUMN { widths.wide } else { widths.half };
    let panel = |&(index, shares): &(usize, &Vec<(String, Estimate)>)| {
        bars(width, &compared.methods[index], shares, most, palette::series(index))
    };
    let caption = "The share of the variation that each parameter explains alone, as a mean over datasets with its 95% \
        interval. It depends on the values that each study tried.";
    let title = format!("Importance for {}", compared.measure.title);
    Figure::of_panels(
        widths,
        "importance".to_owned(),
        title,
        caption.to_owned(),
        &[],
        studies.iter().map(panel).collect(),
    )
}

fn bars(width: f64, study: &str, shares: &[(String, Estimate)], most: f64, colour: Colour) -> Canvas {
    let y = Axis::names("", shares.iter().map(|(name, _)| name)).reversed();
    let x = Axis::from_zero("Importance", most).in_percent();
    let mut plot = Plot::new((width, (ROW + 4.0) * shares.len() as f64), x, y, &[(Key::Area(colour, 0.7), study)]);
    for (index, (_, share)) in shares.iter().enumerate() {
        let (middle, [low, high]) = (plot.y(index as f64), ends(share).map(|end| plot.x(end)));
        let length = plot.x(share.value) - plot.left;
        plot.canvas.fill(Path::default().rectangle((plot.left, middle - 7.0), length, 14.0), colour, 0.7);
        plot.canvas.stroke(Path::default().across((low, middle), high - low), Pen::new(INK, 1.4));
    }
    plot.canvas
}
