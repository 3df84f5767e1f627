//! The clusters: the thesis's figures 5.9 to 5.13 and its appendix A.

use coppice_analysis::Clustering;

use super::Figure;
use crate::chart::palette::{GREY, GRID, INK};
use crate::chart::{Anchor, Axis, Font, Key, Path, Pen, Plot, Point, extent, shorten};
use crate::text;
use crate::view::{View, style};

const MOST_LABELLED_POINTS: usize = 80;
const MOST_LABELLED_LEAVES: usize = 100;

pub fn map(view: &View, clustering: &Clustering) -> Option<Figure> {
    let points = Some(&clustering.points).filter(|points| points.len() > 1)?;
    let axis = |side: usize| {
        let (low, high) = extent(points.iter().map(|point| point.map[side])).unwrap_or_default();
        let room = 0.04 * (high - low);
        Axis::linear(format!("t-SNE {}", side + 1), [low - room, high + room]).without_ticks()
    };
    let mut legend = view.cluster_legend();
    legend.extend(view.has_clusters().then_some((Key::Ring(INK), "centroid")));
    let mut plot =
        Plot::new((view.widths.wide, if points.len() > 20 { 440.0 } else { 320.0 }), axis(0), axis(1), &legend);
    plot.canvas.stroke(Path::default().down((plot.left, plot.top), plot.height), Pen::new(GREY, 1.0));
    let places: Vec<Point> = points.iter().map(|point| plot.at(point.map.into())).collect();
    let clusters = clustering.clusters.iter().filter(|_| view.has_clusters());
    let centres: Vec<Point> = clusters.map(|cluster| plot.at(cluster.map.into())).collect();
    for (point, &place) in points.iter().zip(&places).filter(|_| view.has_clusters()) {
        let spoke = Pen::new(style(point.cluster).1, 1.0).faded(0.25);
        plot.canvas.stroke(&Path::through([place, centres[point.cluster - 1]]), spoke);
    }
    let square = |(x, y): Point, radius: f64| [x - radius, y - radius, x + radius, y + radius];
    let mut taken: Vec<_> = places.iter().chain(&centres).map(|&at| square(at, 5.0)).collect();
    for (point, &(x, y)) in points.iter().zip(&places) {
        let (name, (shape, colour)) = (&view.part.datasets[point.dataset].name, style(point.cluster));
        plot.canvas.with_tip(name, |canvas| canvas.marker((x, y), shape, 5.0, colour));
        if points.len() > MOST_LABELLED_POINTS {
            continue;
        }
        let label = shorten(name, 24);
        let width = Font::TICK.width(&label);
        let corners = [(8.0, 0.0), (-8.0 - width, 0.0), (-width / 2.0, -13.0), (-width / 2.0, 13.0)];
        let free = |place: &[f64; 4]| {
            let apart = |other: &[f64; 4]| {
                place[2] < other[0] || other[2] < place[0] || place[3] < other[1] || other[3] < place[1]
            };
            place[0] > plot.left && place[2] < view.widths.wide && place[3] < plot.bottom() && taken.iter().all(apart)
        };
        if let Some(area) =
            corners.map(|(dx, dy)| [x + dx, y + dy - 6.0, x + dx + width, y + dy + 6.0]).into_iter().find(free)
        {
            plot.canvas.text((area[0], area[1] + 6.0), &label, Font::TICK.anchored(Anchor::Start));
            taken.push(area);
        }
    }
    // The centroid of a cluster of one would hide its dataset.
    for (centre, _) in centres.into_iter().zip(&clustering.clusters).filter(|(_, cluster)| cluster.size > 1) {
        plot.canvas.ring(centre, INK);
    }
    let caption = "A t-SNE map of their characteristics. Neighbours are alike; long distances and the axes mean \
                   nothing. Point at a mark for its name.";
    let title = if view.has_clusters() { "The datasets and their clusters" } else { "The datasets" };
    Some(Figure::new(view.id("map"), title, caption, plot.canvas))
}

pub fn dendrogram(view: &View, clustering: &Clustering) -> Option<Figure> {
    let (points, merges) = (&clustering.points, &clustering.dendrogram);
    let (mut leaves, mut waiting) = (Vec::new(), vec![points.len() + merges.len().checked_sub(1)?]);
    while let Some(side) = waiting.pop() {
        match side.checked_sub(points.len()) {
            Some(merge) => waiting.extend([merges[merge].right, merges[merge].left]),
            None => leaves.push(side),
        }
    }
    let (_, highest) = extent(merges.iter().map(|merge| merge.height))?;
    let x = Axis::from_zero("Distance between z-scores (complete linkage)", highest);
    let y = Axis::names("", leaves.iter().map(|&leaf| &view.part.datasets[points[leaf].dataset].name)).reversed();
    let labelled = leaves.len() <= MOST_LABELLED_LEAVES;
    let height = if labelled { leaves.len() as f64 * if leaves.len() > 30 { 13.2 } else { 18.0 } } else { 700.0 };
    let mut plot =
        Plot::new((view.widths.wide, height), x, if labelled { y } else { y.without_ticks() }, &view.cluster_legend());
    // Each side's height, its row, and its cluster if it has only one.
    let mut sides: Vec<(Point, Option<usize>)> = points.iter().map(|point| ((0.0, 0.0), Some(point.cluster))).collect();
    for (row, &leaf) in leaves.iter().enumerate() {
        sides[leaf].0.1 = row as f64;
    }
    for merge in merges {
        let (left, right) = (sides[merge.left], sides[merge.right]);
        let joint = (merge.height, (left.0.1 + right.0.1) / 2.0);
        for (start, cluster) in [left, right] {
            let pen = Pen::new(cluster.map_or(GREY, |cluster| style(cluster).1), 1.4);
            plot.canvas.stroke(&plot.line([start, (joint.0, start.1), joint]), pen);
        }
        sides.push((joint, left.1.filter(|_| left.1 == right.1)));
    }
    for (point, side) in points.iter().zip(&sides).filter(|_| labelled) {
        let (shape, colour) = style(point.cluster);
        plot.canvas.marker(plot.at(side.0), shape, 3.8, colour);
    }
    let colours =
        if view.has_clusters() { " A branch has a cluster's colour while all its datasets are in it." } else { "" };
    let caption = format!("Datasets that join early are alike.{colours}");
    Some(Figure::new(view.id("dendrogram"), "Dendrogram", caption, plot.canvas))
}

/// One for each characteristic that varies.
pub fn ridgelines(view: &View, clustering: &Clustering) -> Vec<Figure> {
    let slugs = text::slugs(clustering.characteristics.iter().map(String::as_str));
    let figure = |(name, slug): (&String, String)| {
        let value = |dataset: usize| view.part.datasets[dataset].characteristics.get(name).copied();
        let values: Vec<_> =
            clustering.points.iter().filter_map(|point| Some((point.cluster, value(point.dataset)?))).collect();
        extent(values.iter().map(|&(_, value)| value)).filter(|(low, high)| high > low)?;
        let plot = ridgeline(view.widths.third, name, clustering.clusters.len(), &values);
        Some(Figure::new(view.id(&format!("ridgeline-{slug}")), name, "", plot.canvas))
    };
    clustering.characteristics.iter().zip(slugs).filter_map(figure).collect()
}

fn ridgeline(width: f64, name: &str, clusters: usize, values: &[(usize, f64)]) -> Plot {
    const SAMPLES: u32 = 70;
    let counts = values.iter().all(|(_, value)| value.fract() == 0.0);
    let x = Axis::log_beyond(if counts { 30.0 } else { f64::INFINITY }, name, values.iter().map(|&(_, value)| value));
    let y = Axis::steps("Cluster", (1..=clusters).map(|cluster| cluster.to_string())).reversed();
    let pitch = (150.0 / clusters as f64).clamp(16.0, 34.0);
    let mut plot = Plot::with_headroom((width, pitch * clusters as f64), x.clone(), y, &[], 0.6 * pitch);
    for cluster in 1..=clusters {
        let shares: Vec<_> =
            values.iter().filter(|&&(member_of, _)| member_of == cluster).map(|&(_, value)| x.share(value)).collect();
        let (count, base, colour) = (shares.len().max(1) as f64, plot.y((cluster - 1) as f64), style(cluster).1);
        let mean = shares.iter().sum::<f64>() / count;
        let deviation = (shares.iter().map(|share| (share - mean).powi(2)).sum::<f64>() / count).sqrt();
        // Silverman's rule, with a floor so that a cluster of equal values still shows.
        let bandwidth = (0.9 * deviation * count.powf(-0.2)).max(0.018);
        let density =
            |at: f64| shares.iter().map(|share| (-0.5 * ((at - share) / bandwidth).powi(2)).exp()).sum::<f64>();
        let curve: Vec<_> =
            (0..=SAMPLES).map(|i| f64::from(i) / f64::from(SAMPLES)).map(|at| (at, density(at))).collect();
        let peak = curve.iter().map(|point| point.1).fold(f64::MIN_POSITIVE, f64::max);
        let outline: Vec<_> =
            curve.iter().map(|(at, density)| (plot.left + at * plot.width, base - pitch * density / peak)).collect();
        plot.canvas.stroke(Path::default().across((plot.left, base), plot.width), Pen::new(GRID, 1.0));
        let feet = [(plot.left + plot.width, base), (plot.left, base)];
        plot.canvas.fill(&Path::through(outline.into_iter().chain(feet)), colour, 0.55);
        let mut rug = Path::default();
        for share in shares {
            rug.down((plot.left + share * plot.width, base), -5.0);
        }
        plot.canvas.stroke(&rug, Pen::new(INK, 1.0));
    }
    plot
}
