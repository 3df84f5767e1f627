//! The figures of a fitted model's page.

use coppice_study::Task;
use coppice_study::card::Card;

use super::{Figure, MEAN, ZERO};
use crate::chart::palette::{BLUE, ORANGE};
use crate::chart::{Axis, Key, Path, Pen, Plot, Shape, Widths};

const HEIGHT: f64 = 240.0;
const ROW: f64 = 18.0;
const MOST_COLUMNS: usize = 20;

pub fn importance(card: &Card, widths: Widths) -> Option<Figure> {
    let used = Vec::from_iter(card.importance.iter().filter(|(_, share)| *share > 0.0));
    let shown = &used[..used.len().min(MOST_COLUMNS)];
    let x = Axis::from_zero("Share of the movement in a prediction", shown.first()?.1).in_percent();
    let y = Axis::names("", shown.iter().map(|(name, _)| name)).reversed();
    let mut plot = Plot::new((widths.wide, ROW * shown.len() as f64), x, y, &[]);
    for (index, (_, share)) in shown.iter().enumerate() {
        let start = plot.at((0.0, index as f64));
        plot.canvas.stroke(Path::default().across(start, plot.x(*share) - start.0), Pen::new(BLUE, 0.6 * ROW));
    }
    let caption = format!(
        "How far the splits on each of your columns move a training row's raw score, on average. A column that the recipe \
         added counts for those that it is made of. The model uses {} of {}. This shows what it relies on, not what \
         causes the target.",
        used.len(),
        card.importance.len()
    );
    Some(Figure::new("importance".to_owned(), "Which columns matter", caption, plot.canvas))
}

pub fn calibration(card: &Card, widths: Widths) -> Option<Figure> {
    card.calibration.get(1)?;
    let (predicted, observed) = match card.task {
        Task::Binary => ("Predicted probability", "Share that was positive"),
        Task::Multiclass => ("Probability of the likeliest class", "Share that was right"),
        _ => ("Mean prediction", "Mean target"),
    };
    let numbers = || card.calibration.iter().flat_map(|band| [band.predicted, band.observed]);
    let mut plot =
        Plot::new((widths.half, HEIGHT), Axis::linear(predicted, numbers()), Axis::linear(observed, numbers()), &[]);
    let (least, most) = crate::chart::extent(numbers())?;
    plot.canvas.stroke(&plot.line([(least, least), (most, most)]), ZERO.dashed());
    let points = card.calibration.iter().map(|band| (band.predicted, band.observed));
    plot.canvas.stroke(&plot.line(points.clone()), MEAN);
    points.for_each(|point| plot.canvas.marker(plot.at(point), Shape::Circle, 3.5, BLUE));
    let caption = format!(
        "The held-out rows in order of their predictions, about {} to a point. On the dashed line, a prediction can be \
         taken at its word.",
        card.calibration[0].rows
    );
    Some(Figure::new("calibration".to_owned(), "Calibration", caption, plot.canvas))
}

pub fn precision_and_recall(card: &Card, widths: Widths) -> Option<Figure> {
    let last = card.precision_and_recall.last()?;
    let likeliest = card.thresholds.iter().find(|(goal, _)| goal == "none").map(|&(_, cut)| cut);
    let in_use = card.decision.or(likeliest);
    let legend = Vec::from_iter(in_use.map(|_| (Key::Marker(Shape::Circle, ORANGE), "What predict does")));
    let [x, y] = ["Recall", "Precision"].map(|title| Axis::between(title, 0.0, 1.0).in_percent());
    let mut plot = Plot::new((widths.half, HEIGHT), x, y, &legend);
    plot.horizontal(last.share * last.precision / last.recall, ZERO.dashed());
    plot.canvas.stroke(&plot.line(card.precision_and_recall.iter().map(|cut| (cut.recall, cut.precision))), MEAN);
    in_use.inspect(|cut| plot.canvas.marker(plot.at((cut.recall, cut.precision)), Shape::Circle, 5.0, ORANGE));
    let caption = "A lower threshold finds more of the positive rows (recall), and is right about fewer of those that it \
        flags (precision). The dashed line is the precision of guessing.";
    Some(Figure::new("precision-recall".to_owned(), "Precision against recall", caption, plot.canvas))
}
