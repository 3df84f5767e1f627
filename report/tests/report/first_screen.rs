//! The first screen's sentences, table and figure, read as a reader would and held to each other and to the results.

use std::collections::BTreeMap;

use coppice_learner::lightgbm;
use coppice_study::file::AnalysisSettings;
use coppice_study::{Dataset, Params, Random, Task};

use crate::rendered::{Rendered, between};
use crate::synthetic;

/// The default of each is among its values.
const SPACE: [(&str, &str); 3] =
    [("lambda_l2", "0.0 1.0 10.0"), ("learning_rate", "0.01 0.03 0.1 0.3"), ("min_data_in_leaf", "5 20 60")];

/// Effects of any size down to none, with an interaction, on datasets that may want different values.
struct Planted {
    weights: [f64; 3],
    optima: [f64; 3],
    interaction: f64,
    disagreement: f64,
    noise: f64,
}

impl Planted {
    fn draw(random: &mut Random) -> Self {
        let mut size = |most: f64| if random.below(4) == 0 { 0.0 } else { most * random.unit() };
        let (weights, optima) = ([(); 3].map(|()| size(0.02)), [(); 3].map(|()| size(3.0)));
        Self { weights, optima, interaction: size(0.01), disagreement: size(3.0), noise: size(0.01) }
    }

    fn loss(&self, dataset: usize, positions: [usize; 3]) -> f64 {
        let unit = |purpose: String| Random::new(dataset as u64, &purpose).unit() - 0.5;
        let offset =
            |axis: usize| positions[axis] as f64 - self.optima[axis] - self.disagreement * unit(format!("{axis}"));
        let alone: f64 = (0..3).map(|axis| self.weights[axis] * offset(axis).powi(2)).sum();
        0.2 + alone / 2.0 + self.interaction * offset(0) * offset(1) / 2.0 + self.noise * unit(format!("{positions:?}"))
    }
}

fn values(axis: usize) -> Vec<f64> {
    SPACE[axis].1.split(' ').map(|value| value.parse().unwrap()).collect()
}

fn position(axis: usize, value: f64) -> usize {
    values(axis).iter().position(|&listed| listed == value).unwrap()
}

fn positions(params: &Params) -> [usize; 3] {
    [0, 1, 2].map(|axis| position(axis, lightgbm::number(params, SPACE[axis].0)))
}

fn text_of(html: &str) -> String {
    format!("<>{html}").split('<').filter_map(|piece| Some(piece.split_once('>')?.1)).collect()
}

fn first<'a>(text: &'a str, start: &'a str, end: &'a str) -> &'a str {
    between(text, start, end).next().unwrap_or_else(|| panic!("{start} is not in {text}"))
}

/// One parameter's row of the table.
struct Row {
    start: String,
    to_use: String,
    gain: String,
    is_tuned: bool,
    rank: Option<usize>,
    share: String,
}

impl Row {
    fn read(html: &str) -> (String, Self) {
        let cell = |label: &str| first(html, &format!("data-label=\"{label}\">"), "</td>").to_owned();
        let gain = cell("Gain from tuning it");
        let row = Self {
            start: cell("Start with"),
            to_use: cell("Values to use"),
            gain: text_of(first(&gain, "<span", "</span>").split_once('>').unwrap().1).replace('−', "-"),
            is_tuned: gain.contains("\"clear\""),
            rank: between(html, "\"rank\">#", "<").next().map(|rank| rank.parse().unwrap()),
            share: between(html, "<b>", "</b>").collect(),
        };
        (text_of(first(html, "<th scope=\"row\">", "</th>")), row)
    }

    fn span(&self, axis: usize) -> std::ops::RangeInclusive<usize> {
        let (low, high) = self.to_use.split_once(" to ").unwrap_or((&self.to_use, &self.to_use));
        position(axis, low.parse().unwrap())..=position(axis, high.parse().unwrap())
    }
}

/// In one panel of the figure: the labels under the shade, and the one under the ring.
fn drawn(panel: &str) -> (Vec<&str>, &str) {
    let numbers = |colour: &str| -> Vec<f64> {
        let path = between(panel, "<path d=\"", ">").find(|path| path.contains(colour)).unwrap();
        path.split(['M', ' ', 'h', 'v', 'a']).skip(1).take(3).map(|number| number.parse().unwrap()).collect()
    };
    let (shade, ring) = (numbers("fill=\"#009e73\""), numbers("fill=\"#ffffff\"")[0] + 3.6);
    let is_tick = |text: &&str| !text.contains("text-anchor") && !text.contains("font-size");
    let ticks = between(panel, "<text", "</text>").filter(is_tick);
    let ticks: Vec<(f64, _)> =
        ticks.map(|text| (first(text, "x=\"", "\"").parse().unwrap(), text.split_once('>').unwrap().1)).collect();
    let shaded = ticks.iter().filter(|(x, _)| (shade[0]..shade[0] + shade[2]).contains(x)).map(|&(_, label)| label);
    (shaded.collect(), ticks.iter().find(|(x, _)| (x - ring).abs() < 1.0).unwrap().1)
}

#[test]
fn over_planted_effects_the_sentences_the_table_and_the_figure_agree_and_the_box_is_safe() {
    let mut random = Random::new(23, "planted effects");
    let mut seen = BTreeMap::<&str, usize>::new();
    for case in 0..60 {
        let (planted, datasets) = (Planted::draw(&mut random), [1, 2, 4, 9][case % 4]);
        let mut study = synthetic::study(datasets, &synthetic::space(&SPACE));
        let (task, metric) = [(Task::Binary, "auc"), (Task::Binary, "logloss"), (Task::Regression, "rmse")][case % 3];
        study.datasets.iter_mut().for_each(|dataset| dataset.task = task);
        let folder =
            synthetic::results(study, 0.0, |index, _: &Dataset, params| Some(planted.loss(index, positions(params))));
        let settings = AnalysisSettings { metrics: vec![metric.to_owned()], ..Default::default() };
        let report = Rendered::with(&folder, &settings);
        let screen = first(&report.front, "<section id=\"answers\">", "</section>");
        let leads = between(screen, "<dt>", "</span>").map(|html| html.split_once("</dt>").unwrap());
        let said: BTreeMap<_, _> = leads.map(|(heading, lead)| (heading, text_of(lead))).collect();
        let rows: BTreeMap<_, _> =
            between(first(screen, "<tbody>", "</tbody>"), "<tr>", "</tr>").map(Row::read).collect();
        let figure = first(screen, "<svg", "</svg>");
        let defaults = positions(&Params::default());

        for (axis, (name, _)) in SPACE.into_iter().enumerate() {
            let (row, context) = (&rows[name], format!("case {case}, {name}: {said:#?}"));
            let (start, span) = (position(axis, row.start.parse().unwrap()), row.span(axis));
            let says = |heading: &str, words: &str| said[heading].contains(&format!("{name}{words}"));
            assert!(span.contains(&start), "{context}");
            assert!(
                if says("Start with", "") {
                    says("Start with", &format!(" {}", row.start))
                } else {
                    start == defaults[axis]
                },
                "{context}"
            );
            assert_eq!(says("Values to use", &format!(" {}", row.to_use)), span.start() < span.end(), "{context}");
            assert_eq!(says("Worth tuning", &format!(" ({}", row.gain)), row.is_tuned, "{context}");
            assert!(!row.is_tuned || row.gain.starts_with('+'), "{context}");
            assert!(!says("Leave alone", "") || (!row.is_tuned && span.contains(&defaults[axis])), "{context}");
            if !said["Take care"].starts_with("Choose") {
                assert_eq!(says("Take care", ""), row.rank == Some(1), "{context}");
            }
            assert!(row.rank != Some(1) || said["Take care"].contains(&row.share), "{context}");

            let panel = figure.split("<g ").find(|panel| panel.contains(&format!(">{name}</text>"))).unwrap();
            let (shaded, ringed) = drawn(panel);
            assert_eq!(
                Vec::from_iter(shaded.iter().map(|label| position(axis, label.parse().unwrap()))),
                Vec::from_iter(span),
                "{context}"
            );
            assert_eq!(ringed, row.start, "{context}");
        }

        let gain = |at: [usize; 3]| {
            let on = |dataset| (planted.loss(dataset, defaults), planted.loss(dataset, at));
            (0..datasets)
                .map(on)
                .map(|(before, after)| (before - after) / if metric == "rmse" { before } else { 1.0 })
                .sum::<f64>()
        };
        let spans = [0, 1, 2].map(|axis| rows[SPACE[axis].0].span(axis));
        let grid = (0..36).map(|cell| [cell / 12, cell / 3 % 4, cell % 3]);
        let inside: Vec<_> = grid.filter(|at| spans.iter().zip(at).all(|(span, step)| span.contains(step))).collect();
        assert!(inside.iter().all(|&at| gain(at) >= -1e-12), "case {case}: {said:#?}");
        assert!(
            inside.len() == 1 || screen.contains(&format!("Each of these {} configurations", inside.len())),
            "case {case}"
        );
        for kind in
            ["The defaults", "Any mix", "Only those", "cannot tell", "hurts most", "No parameter was shown to be worth"]
        {
            *seen.entry(kind).or_default() += usize::from(said.values().any(|lead| lead.contains(kind)));
        }
    }
    assert!(seen.values().all(|&cases| cases > 0), "some kind of answer never came up: {seen:?}");
}
