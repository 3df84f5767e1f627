//! One dataset's scores: the thesis's figures 5.1 to 5.5.

use coppice_analysis::DatasetResults;
use coppice_study::Rows;

use super::cube::Cube;
use super::{Figure, parameter_axis};
use crate::chart::palette::{BLUE, INK, MUTED, ORANGE};
use crate::chart::{Axis, Canvas, ColourScale, Key, Path, Pen, Plot, Shape, extent};
use crate::text;
use crate::view::View;

const MOST_PAIRS: usize = 15;
const TEST: Pen = Pen::new(BLUE, 1.8);
const TRAIN: Pen = Pen::new(ORANGE, 1.5).dashed();
const DEFAULTS: Pen = Pen::new(MUTED, 1.0);

struct Subject<'a> {
    view: &'a View<'a>,
    results: &'a DatasetResults,
    id: String,
    metric: usize,
}

pub fn all(view: &View, dataset: usize, metric: usize) -> Vec<Figure> {
    let subject = Subject { view, results: &view.part.datasets[dataset], id: view.dataset_id(dataset, metric), metric };
    [subject.marginals(), subject.curves(), subject.pairs(), subject.largest_node()].into_iter().flatten().collect()
}

impl Subject<'_> {
    fn scores(&self, node: usize, rows: Rows) -> impl Iterator<Item = (&[usize], f64)> {
        let grid = &self.results.grids[node];
        grid.scored(self.metric, rows).map(|(cell, score)| (grid.positions(cell), score))
    }

    fn higher_is_better(&self) -> bool {
        self.view.part.metrics[self.metric].higher_is_better
    }

    fn cube(&self, node: usize) -> Option<Cube<'_>> {
        let cells: Vec<_> = self.scores(node, Rows::Test).collect();
        let sign = if self.higher_is_better() { -1.0 } else { 1.0 };
        let best = cells.iter().min_by(|a, b| (sign * a.1).total_cmp(&(sign * b.1)))?.0;
        let axis = |&parameter: &usize| {
            (
                self.view.part.parameter_name(parameter),
                self.results.axes[parameter].values.iter().map(text::value).collect(),
            )
        };
        Some(Cube { axes: self.view.part.nodes[node].parameters.iter().map(axis).collect(), cells, best })
    }

    fn scale(&self, values: impl Iterator<Item = f64>) -> ColourScale {
        ColourScale::sequential(format!("Test {}", self.view.metric(self.metric)), values, self.higher_is_better())
    }

    fn figure(&self, kind: &str, title: &str, caption: String, canvas: Canvas) -> Option<Figure> {
        Some(Figure::new(format!("{}-{kind}", self.id), format!("{}: {title}", self.results.name), caption, canvas))
    }

    fn curves(&self) -> Option<Figure> {
        let cubes: Vec<_> = self.view.nodes_of_size(1).filter_map(|node| Some((node, self.cube(node)?))).collect();
        let defaults = self.results.grids[0].at(&[], self.metric, Rows::Test);
        let scores = cubes.iter().flat_map(|(node, _)| [Rows::Train, Rows::Test].map(|rows| self.scores(*node, rows)));
        let title = text::capitalised(self.view.metric(self.metric));
        let y = Axis::linear(title, scores.flatten().map(|cell| cell.1).chain(defaults));
        let panel = |(node, cube): &(usize, Cube)| {
            let (name, labels) = &cube.axes[0];
            let sample = self.results.axes[self.view.part.nodes[*node].parameters[0]].values.first();
            let (x, ordered) = parameter_axis(name, labels.iter(), sample);
            let mut plot = Plot::new(self.view.widths.panel(cubes.len(), 180.0), x, y.clone(), &[]);
            if let Some(defaults) = defaults {
                plot.horizontal(defaults, DEFAULTS);
            }
            for (rows, pen) in [(Rows::Train, TRAIN), (Rows::Test, TEST)] {
                let point = |at| Some(plot.at((at as f64, self.results.grids[*node].at(&[at], self.metric, rows)?)));
                let points: Vec<_> = (0..labels.len()).map(point).collect();
                if ordered {
                    plot.canvas.stroke(&Path::with_gaps(points.iter().copied()), pen);
                    plot.canvas.stroke(&Path::dots(points.into_iter().flatten()), Pen::new(pen.colour, 4.0).round());
                } else {
                    let shape = if rows == Rows::Test { Shape::Circle } else { Shape::Square };
                    points.into_iter().flatten().for_each(|point| plot.canvas.marker(point, shape, 4.5, pen.colour));
                }
            }
            if let Some(score) = self.results.grids[*node].at(cube.best, self.metric, Rows::Test) {
                plot.canvas.ring(plot.at((cube.best[0] as f64, score)), INK);
            }
            plot.canvas
        };
        let train = cubes.iter().flat_map(|(node, _)| self.scores(*node, Rows::Train)).next();
        let mut legend = vec![(Key::Line(TEST), "test")];
        legend.extend(train.map(|_| (Key::Line(TRAIN), "train")));
        legend.extend(defaults.map(|_| (Key::Line(DEFAULTS), "defaults on test")));
        legend.push((Key::Ring(INK), "best in this panel"));
        let caption = format!("The other parameters keep their defaults. {}", self.view.direction(self.metric));
        let (name, title) = (format!("{}-curves", self.id), format!("{}: one parameter at a time", self.results.name));
        Figure::of_panels(self.view.widths, name, title, caption, &legend, cubes.iter().map(panel).collect())
    }

    /// In a sampled design, the mean score at each value of each parameter.
    fn marginals(&self) -> Option<Figure> {
        let means = |parameter: usize| self.results.marginals[parameter].scored(self.metric, Rows::Test);
        let parameters: Vec<_> =
            (0..self.results.marginals.len()).filter(|&parameter| means(parameter).next().is_some()).collect();
        let scores = parameters.iter().flat_map(|&parameter| means(parameter)).map(|(_, score)| score);
        let y = Axis::linear(text::capitalised(self.view.metric(self.metric)), scores);
        let panel = |&parameter: &usize| {
            let values = &self.results.axes[parameter].values;
            let (x, ordered) = parameter_axis(
                self.view.part.parameter_name(parameter),
                values.iter().map(text::value),
                values.first(),
            );
            let mut plot = Plot::new(self.view.widths.panel(parameters.len(), 130.0), x, y.clone(), &[]);
            let points = || means(parameter).map(|(position, score)| (position as f64, score));
            if ordered {
                plot.canvas.stroke(&plot.line(points()), TEST);
            }
            plot.canvas.stroke(&plot.dots(points()), Pen::new(BLUE, 6.0).round());
            plot.canvas
        };
        Figure::of_panels(
            self.view.widths,
            format!("{}-marginals", self.id),
            format!("{}: each parameter over the sample", self.results.name),
            format!(
                "Each value's score is averaged over the other parameters' values. {}",
                self.view.direction(self.metric)
            ),
            &[(Key::Line(TEST), "mean test score")],
            parameters.iter().map(panel).collect(),
        )
    }

    fn pairs(&self) -> Option<Figure> {
        let mut cubes: Vec<_> = self.view.nodes_of_size(2).filter_map(|node| self.cube(node)).collect();
        let mut caption = "Test scores, on one colour scale. Lighter is better.".to_owned();
        if cubes.len() > MOST_PAIRS {
            let range = |cube: &Cube| extent(cube.values()).map_or(0.0, |(low, high)| high - low);
            caption += &format!(" These are the {MOST_PAIRS} of {} pairs that move the score most.", cubes.len());
            cubes.sort_by(|a, b| range(b).total_cmp(&range(a)));
            cubes.truncate(MOST_PAIRS);
        }
        let scale = self.scale(cubes.iter().flat_map(Cube::values));
        let rows = cubes.iter().map(|cube| cube.axes[0].1.len()).max()?;
        let size = (self.view.widths.panel_width(cubes.len()), (rows as f64 * 30.0).clamp(90.0, 180.0));
        let maps =
            self.view.widths.panels(cubes.iter().filter_map(|cube| cube.slice([1, 0], cube.best, size, &scale)))?;
        let legend = scale.legend(maps.width);
        self.figure("pairs", "pairs of parameters", caption, Canvas::flow(maps.width, [maps, legend]))
    }

    fn largest_node(&self) -> Option<Figure> {
        let nodes = (0..self.view.part.nodes.len()).rev().filter(|&node| !self.view.part.is_sampled(node));
        let cube = nodes.filter(|&node| self.view.part.nodes[node].parameters.len() > 2).find_map(|n| self.cube(n))?;
        let (canvas, note) = cube.draw(self.view.widths, &self.scale(cube.values()))?;
        let title = format!("{} parameters together", cube.axes.len());
        self.figure("together", &title, format!("Test scores. Lighter is better.{note}"), canvas)
    }
}
