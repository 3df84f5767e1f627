//! The tables of one scenario.

use coppice_analysis::{Scenario, Test};

use super::{count, optional};
use crate::chart::extent;
use crate::table::{Align, Cell, Table, Tone};
use crate::text;
use crate::view::View;

const MOST_LISTED_LEVELS: usize = 125;
/// More parameters share one column, or the table would be wider than a sheet of paper.
const MOST_PARAMETER_COLUMNS: usize = 4;
const LEVELS_AT_EACH_END: usize = 10;

/// The single-factor model level by level, or for a large scenario its best and worst levels.
pub fn levels(view: &View, scenario: &Scenario) -> Table {
    let measure = &view.part.metrics[scenario.metric];
    let mut listed: Vec<usize> = (0..scenario.levels.len()).collect();
    let mut caption = format!(
        "The best mean gain is in bold and the worst in italics. The clipped mean and τ are the single-factor model's \
         (the thesis's table 5.3), with an overall mean of μ = {}. A positive gain is better than the baseline.",
        text::optional(scenario.mean, |mu| view.gain(scenario.metric, measure.gain_of(mu)))
    );
    let all = listed.len() <= MOST_LISTED_LEVELS;
    if !all {
        let loss = |level: usize| -measure.gain_of(scenario.levels[level].unclipped_mean);
        listed.sort_by(|&a, &b| loss(a).total_cmp(&loss(b)));
        if scenario.axes.len() <= view.part.largest_listed_node() {
            caption += &format!(" All {} levels are in effects.csv.", text::human_count(listed.len() as u64));
        }
        listed.drain(LEVELS_AT_EACH_END..listed.len() - LEVELS_AT_EACH_END);
    }
    let spread = extent(scenario.levels.iter().map(|level| level.mean)).map_or(0.0, |(low, high)| high - low);
    let write = view.column(scenario.metric, 0.3 * spread);
    let has_spread = scenario.levels.iter().any(|level| level.spread.is_some());
    let has_columns = scenario.axes.len() <= MOST_PARAMETER_COLUMNS;
    let row = |index: usize| {
        let level = &scenario.levels[index];
        let tone = match scenario.unclipped_extremes.filter(|extremes| extremes.best != extremes.worst) {
            Some(extremes) if extremes.best == index => Tone::Strong,
            Some(extremes) if extremes.worst == index => Tone::Warning,
            _ => Tone::Plain,
        };
        let interval = level
            .interval
            .map(|deltas| measure.gains_of(deltas))
            .map(|(low, high)| format!("{} to {}", write(low), write(high)));
        let figures = [
            count(level.count),
            Cell::new(write(measure.gain_of(level.unclipped_mean))).tone(tone),
            Cell::new(interval.as_deref().unwrap_or(text::MISSING)),
            Cell::new(write(measure.gain_of(level.mean))),
            Cell::new(write(measure.gain_of(level.effect))),
        ];
        let error = has_spread.then(|| optional(level.spread.map(|spread| spread.standard_error), write));
        let values = scenario.steps(index).map(text::step);
        let settings = match has_columns {
            true => values.collect(),
            false => {
                let named =
                    view.parameters(scenario.node).zip(values).map(|(name, value)| format!("{name}\u{a0}{value}"));
                vec![Vec::from_iter(named).join(", ")]
            }
        };
        settings.into_iter().map(Cell::new).chain(figures).chain(error).collect()
    };
    let which = if all { "Every level".to_owned() } else { format!("The {LEVELS_AT_EACH_END} best and worst means") };
    let title = format!("{which} of {}, on {}", view.node(scenario.node), measure.title);
    let table = match has_columns {
        true => Table::new(title, caption).columns(Align::Left, view.parameters(scenario.node)),
        false => Table::new(title, caption).columns(Align::Prose, ["Configuration"]),
    };
    let table = table.columns(Align::Right, ["Datasets", "Mean gain", "95% interval", "Clipped mean", "Effect τ"]);
    let table = table.columns(Align::Right, has_spread.then_some("Error over splits"));
    let table = if scenario.axes.len() == 1 { table.named(view.scenario_id(scenario)) } else { table };
    table.rows(listed.into_iter().map(row))
}

pub fn tests(scenario: &Scenario) -> Table {
    let row = |(name, asks, symbol, test): (&str, &str, &str, Option<Test>)| {
        let statistic =
            optional(test.map(|test| test.statistic), |value| format!("{symbol} = {}", text::number(value)));
        vec![Cell::new(name), Cell::new(asks), statistic, optional(test.map(|test| test.p), text::p_value)]
    };
    let tests = [
        ("Shapiro-Wilk", "the residuals are not normal", "W", scenario.shapiro),
        ("Levene", "the levels' variances differ", "W", scenario.levene),
        ("ANOVA", "the levels' means differ, if both assumptions hold", "F", scenario.anova),
        ("Kruskal-Wallis", "the levels differ, if their variances are equal", "H", scenario.kruskal),
    ];
    let table =
        Table::new("Tests", "The rule needs Levene's p to be at least 0.05, and Kruskal-Wallis's to be below it.");
    let table = table.columns(Align::Left, ["Test"]).columns(Align::Prose, ["A small p says that"]);
    table.columns(Align::Right, ["Statistic", "p"]).rows(tests.map(row))
}
