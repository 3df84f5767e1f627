//! The datasets and the search space: the thesis's figures 4.3 to 4.6 and 5.6 to 5.8.

use coppice_study::{ColumnKind, ColumnProfile};

use super::Figure;
use crate::chart::palette::{self, BLUE, GREY, INK};
use crate::chart::{Axis, Canvas, Font, Path, Pen, Plot, extent};
use crate::text;
use crate::view::View;

/// Counts in named classes, with each count above its bar.
fn bars(view: &View, x_title: &str, y_title: &str, counts: &[(&str, usize)]) -> Option<Canvas> {
    let most = counts.iter().map(|bar| bar.1).max().filter(|&most| most > 0)?;
    let (x, y) = (Axis::names(x_title, counts.iter().map(|bar| bar.0)), Axis::from_zero(y_title, 1.08 * most as f64));
    let mut plot = Plot::new((view.widths.half, 150.0), x, y.whole(), &[]);
    let mut path = Path::default();
    for (index, &(_, count)) in counts.iter().enumerate().filter(|(_, bar)| bar.1 > 0) {
        let top = plot.at((index as f64, count as f64));
        path.down(top, plot.bottom() - top.1);
        plot.canvas.text((top.0, top.1 - 8.0), &text::human_count(count as u64), Font::TICK.coloured(INK));
    }
    plot.canvas.stroke(&path, Pen::new(BLUE, (0.72 * plot.width / counts.len() as f64).min(52.0)));
    Some(plot.canvas)
}

/// Counts the values in classes, each given by its label and the bound that its values are below. The last class
/// takes the rest, and empty classes at either end are left out.
fn histogram<'a>(classes: &[(&'a str, f64)], values: impl Iterator<Item = f64>) -> Vec<(&'a str, usize)> {
    let mut counts: Vec<_> = classes.iter().map(|class| (class.0, 0)).collect();
    for value in values {
        counts[classes.iter().position(|class| value < class.1).unwrap_or(classes.len() - 1)].1 += 1;
    }
    counts.truncate(counts.iter().rposition(|class| class.1 > 0).map_or(0, |last| last + 1));
    counts.into_iter().skip_while(|class| class.1 == 0).collect()
}

fn rows(view: &View, dataset: usize) -> Option<f64> {
    view.part.datasets[dataset].characteristics.get("num_rows").copied()
}

/// Sizes, feature types, cardinality and skewness.
pub fn profile(view: &View) -> Vec<Figure> {
    const REST: f64 = f64::INFINITY;
    let columns = || view.records.iter().flatten().flat_map(|dataset| &dataset.profile.columns);
    let of_kind = |kind: ColumnKind| columns().filter(move |column: &&ColumnProfile| column.kind == kind);
    let bounds: Vec<f64> = (2..8).flat_map(|power| [1.0, 2.0, 5.0].map(|factor| factor * 10f64.powi(power))).collect();
    let short = |rows: f64| text::tick(rows, rows);
    let mut labels = vec![format!("< {}", short(bounds[0]))];
    labels.extend(bounds.windows(2).map(|pair| format!("{}–{}", short(pair[0]), short(pair[1]))));
    labels.extend(bounds.last().map(|&most| format!("≥ {}", short(most))));
    let sizes: Vec<_> = labels.iter().map(String::as_str).zip(bounds.into_iter().chain([REST])).collect();
    let sizes = histogram(&sizes, (0..view.part.datasets.len()).filter_map(|dataset| rows(view, dataset)));
    let kinds = [
        ("numeric", ColumnKind::Numeric),
        ("categorical", ColumnKind::Categorical),
        ("boolean", ColumnKind::Boolean),
        ("constant", ColumnKind::Constant),
    ];
    let kinds = kinds.map(|(name, kind)| (name, of_kind(kind).count()));
    let cardinalities = [
        ("2", 3.0),
        ("3", 4.0),
        ("4", 5.0),
        ("5", 6.0),
        ("6–10", 11.0),
        ("11–20", 21.0),
        ("21–99", 100.0),
        ("≥ 100", REST),
    ];
    let cardinalities = histogram(
        &cardinalities,
        of_kind(ColumnKind::Categorical).filter_map(|column| Some(column.cardinality? as f64)),
    );
    let skews = [
        ("< −2", -2.0),
        ("−2 to −0.5", -0.5),
        ("−0.5 to 0.5", 0.5),
        ("0.5 to 2", 2.0),
        ("2 to 5", 5.0),
        ("5 to 10", 10.0),
        ("≥ 10", REST),
    ];
    let skews = histogram(&skews, of_kind(ColumnKind::Numeric).filter_map(|column| column.skewness));
    let figure = |name: &str, title: &str, caption: &str, canvas: Option<Canvas>| {
        Some(Figure::new(view.id(name), title, caption, canvas?))
    };
    let figures = [
        figure("sizes", "Dataset sizes", "Rows before the split.", bars(view, "Rows", "Datasets", &sizes)),
        figure("feature-types", "Feature types", "Over all datasets.", bars(view, "Type", "Features", &kinds)),
        figure(
            "cardinality",
            "Cardinality",
            "Of the categorical features.",
            bars(view, "Categories", "Features", &cardinalities),
        ),
        figure("skewness", "Skewness", "Of the numeric features.", bars(view, "Skewness", "Features", &skews)),
    ];
    figures.into_iter().flatten().collect()
}

/// Each numeric parameter's values against the dataset's size.
pub fn space(view: &View) -> Option<Figure> {
    let points = |parameter: usize| {
        let datasets = view.part.datasets.iter().enumerate();
        let sized = datasets.filter_map(|(index, dataset)| Some((rows(view, index)?, &dataset.axes[parameter].values)));
        let points = sized.flat_map(|(rows, values)| values.iter().filter_map(move |v| Some((rows, v.as_number()?))));
        Some((view.part.parameter_name(parameter), points.collect::<Vec<_>>())).filter(|(_, points)| !points.is_empty())
    };
    let parameters: Vec<_> = (0..view.part.parameters.len()).filter_map(points).collect();
    let canvas = view.widths.panels(parameters.iter().map(|(name, points)| {
        let x = Axis::log_beyond(10.0, "Rows", points.iter().map(|point| point.0));
        let y = Axis::log_beyond(40.0, *name, points.iter().map(|point| point.1));
        let mut plot = Plot::new(view.widths.panel(parameters.len(), 170.0), x, y, &[]);
        plot.canvas.stroke(&plot.dots(points.iter().copied()), Pen::new(BLUE, 3.6).round().faded(0.8));
        plot.canvas
    }))?;
    let how =
        if view.part.grid_varies() { "Some values depend on its size." } else { "Every dataset has the same values." };
    let caption = format!("Each column of dots is one dataset. {how}");
    Some(Figure::new(view.id("search-space"), "The search space by dataset size", caption, canvas))
}

/// The nodes by size, each joined to those that it is part of. A size that has many nodes is one box.
pub fn tree(view: &View) -> Option<Figure> {
    const LEAST_PITCH: f64 = 120.0;
    let part = view.part;
    let configurations = |nodes: &[usize]| {
        let counts =
            part.datasets.iter().map(|dataset| nodes.iter().map(|&node| dataset.grids[node].cells()).sum::<usize>());
        text::counted(extent(counts.map(|count| count as f64)).map_or(0, |(_, most)| most as usize), "configuration")
    };
    let largest = part.nodes.last()?.parameters.len();
    let sizes: Vec<Vec<usize>> = (0..=largest).map(|size| view.nodes_of_size(size).collect()).collect();
    let one_by_one = sizes.iter().all(|nodes| nodes.len() as f64 * LEAST_PITCH <= view.widths.wide) && largest <= 4;
    let (mut canvas, mut above): (_, Vec<(&[usize], f64, f64)>) = (Canvas::new(view.widths.wide, 1.0), Vec::new());
    for (size, nodes) in sizes.iter().enumerate().filter(|(_, nodes)| !nodes.is_empty()) {
        let boxes: Vec<_> = nodes.chunks(if one_by_one { 1 } else { nodes.len() }).collect();
        let top = canvas.height + if above.is_empty() { 0.0 } else { 20.0 };
        let height = 27.0 + 14.0 * if one_by_one { size.max(1) as f64 } else { 1.0 };
        let pitch = (view.widths.wide / boxes.len() as f64).min(230.0);
        let mut row = Vec::new();
        for (index, &quartiles) in boxes.iter().enumerate() {
            let centre = view.widths.wide / 2.0 + pitch * (index as f64 - (boxes.len() - 1) as f64 / 2.0);
            let parameters = &part.nodes[quartiles[0]].parameters[..];
            for &(_, x, y) in above.iter().filter(|up| !one_by_one || up.0.iter().all(|p| parameters.contains(p))) {
                canvas.stroke(&Path::through([(x, y), (centre, top)]), Pen::new(GREY, 1.0));
            }
            let width = (pitch - 12.0).min(190.0);
            let font = Font::TICK.coloured(INK).bold();
            let tint = palette::blend(palette::BLUES, 0.03);
            canvas.fill(Path::default().rectangle((centre - width / 2.0, top), width, height), tint, 1.0);
            let lines: Vec<_> = match size {
                0 => vec!["defaults".to_owned()],
                _ if one_by_one => view.parameters(quartiles[0]).map(|name| font.shorten(name, width)).collect(),
                _ => {
                    vec![format!("{} of {}", text::counted(quartiles.len(), "node"), text::counted(size, "parameter"))]
                }
            };
            for (line, words) in lines.iter().enumerate() {
                canvas.text((centre, top + 13.0 + 14.0 * line as f64), words, font);
            }
            canvas.text((centre, top + height - 12.0), &configurations(quartiles), Font::TICK);
            row.push((parameters, centre, top + height));
        }
        (canvas.height, above) = (top + height, row);
    }
    let sampled = part.full_node().is_some_and(|full| part.is_sampled(full));
    let caption = format!(
        "A node varies its own parameters in every combination{}, and leaves the rest at their defaults. The \
         counts are of one dataset's results.",
        if sampled { " (the largest, in a sample of them)" } else { "" }
    );
    Some(Figure::new(view.id("tree"), "The hyperparameter tree", caption, canvas))
}
