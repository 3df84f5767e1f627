//! The analysis as tables. The tasks of a mixed study share each table, and its last column, `task`, tells them apart.

mod builder;
pub mod plain;

use std::collections::BTreeSet;

use coppice_study::{Column, Frame, Value, tree};

use self::builder::Table;
use crate::{
    Analysis, Conover, Evidence, Importance, Interval, Level, Part, Pick, Scenario, Values, Verdict, Worth,
    configuration,
};

/// The tables of levels list the nodes of each size in turn, while they stay within this many rows a task.
const MOST_LEVEL_ROWS: usize = 250_000;

#[derive(Clone, Copy)]
struct LevelRow<'a> {
    scenario: &'a Scenario,
    index: usize,
    level: &'a Level,
}

#[derive(Clone, Copy)]
struct PickRow<'a> {
    group: usize,
    metric: usize,
    used: bool,
    order: usize,
    pick: &'a Pick,
}

impl Part {
    /// The size of the largest nodes whose levels `effects.csv` lists.
    pub fn largest_listed_node(&self) -> usize {
        let rows = |size: usize| {
            let listed = self.scenarios.iter().filter(|scenario| self.nodes[scenario.node].parameters.len() <= size);
            listed.map(|scenario| scenario.levels.len()).sum::<usize>()
        };
        (2..=self.parameters.len()).take_while(|&size| rows(size) <= MOST_LEVEL_ROWS).last().unwrap_or(1)
    }
}

impl Analysis {
    /// The path of every table in the output folder, and what it holds.
    pub const TABLES: [(&str, &str); 17] = [
        ("best.csv", "Each dataset's best configuration, complete, with its score"),
        ("clusters.csv", "Each dataset's cluster"),
        ("scenarios.csv", "The tests and verdicts of each scenario"),
        ("effects.csv", "The mean change at each level of each scenario"),
        ("importance.csv", "Each parameter's and interaction's share of the variation, on each dataset"),
        ("tunability.csv", "What tuning each set of parameters gains, on each dataset"),
        ("ranges.csv", "Each parameter's values to use, range to search, importance and gain"),
        ("portfolios.csv", "The configurations to try, in order"),
        ("evidence.csv", "How those did on held-out datasets"),
        ("cheapest.csv", "Each dataset's cheapest configuration within noise of its best"),
        ("comparisons.csv", "Named configurations against the defaults and each other"),
        ("tables/5.3-single-factor-models.csv", "The single-factor models, as in the thesis's table 5.3"),
        ("tables/6.1-verdicts.csv", "Verdicts by the thesis's rule"),
        ("tables/6.2-by-node-size.csv", "Significant scenarios by number of parameters"),
        ("tables/6.3-by-cluster.csv", "Significant scenarios by cluster"),
        ("tables/6.4-by-metric.csv", "Significant scenarios by metric"),
        ("tables/B-p-values.csv", "The p-values of the thesis's tests"),
    ];

    /// Every table, by its path in the output folder. A table with no rows still has its columns.
    pub fn tables(&self) -> Vec<(String, Frame)> {
        let frames: [Frame; Self::TABLES.len()] = [
            self.best(),
            self.clusters(),
            self.scenarios(),
            self.effects(),
            self.importance(),
            self.tunability(),
            self.ranges(),
            self.portfolios(),
            self.evidence(),
            self.cheapest(),
            self.comparisons(),
            self.levels().finish(),
            self.verdicts(),
            self.by_node_size(),
            self.by_cluster(),
            self.by_metric(),
            self.p_values(),
        ];
        Self::TABLES.into_iter().map(|(path, _)| path.to_owned()).zip(frames).collect()
    }

    fn best(&self) -> Frame {
        Table::new(self, |part| &part.best)
            .dataset(|row| row.dataset)
            .metric(|row| row.metric)
            .node(|row| row.node)
            .with("score", |_, row| row.score)
            .maybe("defaults_score", |_, row| row.defaults_score)
            .parameters(self, |part, row, parameter| {
                Some(row.values[part.nodes[row.node].parameters.binary_search(&parameter).ok()?].to_string())
            })
            .with("params", |part, row| configuration::json(&part.learner, &row.params))
            .finish()
    }

    fn cheapest(&self) -> Frame {
        Table::new(self, |part| &part.cheapest)
            .dataset(|row| row.dataset)
            .metric(|row| row.metric)
            .with("score", |_, row| row.cheapest.score)
            .with("best_score", |_, row| row.best.score)
            .with("noise", |_, row| row.noise)
            .with("cost", |_, row| row.cheapest.cost)
            .with("best_cost", |_, row| row.best.cost)
            .with("cost_unit", |_, row| row.cost.name().to_owned())
            .with("params", |part, row| configuration::json(&part.learner, &row.params))
            .finish()
    }

    fn comparisons(&self) -> Frame {
        Table::new(self, |part| &part.comparisons)
            .metric(|row| row.metric)
            .with("configuration", |part, row| part.named[row.configuration].name.clone())
            .with("against", |part, row| row.against.map_or(tree::DEFAULTS, |other| &part.named[other].name).to_owned())
            .with("wins", |_, row| row.tally.wins)
            .with("ties", |_, row| row.tally.ties)
            .with("losses", |_, row| row.tally.losses)
            .with("gain", |_, row| row.gain.value)
            .uncertainty("gain", |row| Some(row.gain))
            .maybe("median_gain", |_, row| row.gain.median)
            .maybe("p", |_, row| row.p)
            .maybe("p_holm", |_, row| row.p_holm)
            .finish()
    }

    fn clusters(&self) -> Frame {
        Table::new(self, |part| part.clustering.iter().flat_map(|clustering| &clustering.points))
            .dataset(|row| row.dataset)
            .with("cluster", |_, row| row.cluster)
            .with("excluded", |part, row| part.datasets[row.dataset].excluded)
            .with("map_x", |_, row| row.map[0])
            .with("map_y", |_, row| row.map[1])
            .finish()
    }

    fn scenario_rows(&self) -> Table<'_, &Scenario> {
        Table::new(self, |part| &part.scenarios).scenario(|row| row)
    }

    fn scenarios(&self) -> Frame {
        self.scenario_rows()
            .with("datasets", |_, row| row.series.len())
            .with("levels", |_, row| row.levels.len())
            .maybe("mean", |_, row| row.mean)
            .maybe("shapiro_p", |_, row| Some(row.shapiro?.p))
            .maybe("levene_p", |_, row| Some(row.levene?.p))
            .maybe("anova_p", |_, row| Some(row.anova?.p))
            .maybe("kruskal_h", |_, row| Some(row.kruskal?.statistic))
            .maybe("kruskal_p", |_, row| Some(row.kruskal?.p))
            .with("significant", |_, row| row.significant)
            .maybe("permutation_p", |_, row| Some(row.permutation?.p))
            .maybe("permutation_p_holm", |_, row| row.agreement_p)
            .with("consistent", |_, row| row.agreement == Verdict::Agree)
            .maybe("kendall_w", |_, row| row.permutation?.kendall_w)
            .maybe("median_range", |_, row| Some(row.permutation?.median_range))
            .with("note", |_, row| row.notes.join("; "))
            .with("verdict", |_, row| {
                if row.agreement == Verdict::Agree { "consistent" } else { row.agreement.words() }.to_owned()
            })
            .maybe("permutation_datasets", |_, row| Some(row.permutation?.datasets))
            .maybe("shapiro_w", |_, row| Some(row.shapiro?.statistic))
            .maybe("qq_r2", |_, row| Some(row.qq.as_ref()?.r_squared))
            .maybe("levene_w", |_, row| Some(row.levene?.statistic))
            .maybe("anova_f", |_, row| Some(row.anova?.statistic))
            .maybe("clip_low", |_, row| Some(row.clip?.0))
            .maybe("clip_high", |_, row| Some(row.clip?.1))
            .maybe("best_level", |_, row| Some(row.label(row.extremes?.best)))
            .maybe("worst_level", |_, row| Some(row.label(row.extremes?.worst)))
            .with("agreement", |_, row| row.agreement.words().to_owned())
            .maybe("agreement_p", |_, row| row.agreement_p)
            .maybe("against_interactions_p", |_, row| row.against_interactions_p)
            .finish()
    }

    fn levels(&self) -> Table<'_, LevelRow<'_>> {
        fn rows(part: &Part) -> impl Iterator<Item = LevelRow<'_>> {
            let largest = part.largest_listed_node();
            let listed =
                part.scenarios.iter().filter(move |scenario| part.nodes[scenario.node].parameters.len() <= largest);
            listed.flat_map(|scenario| {
                scenario.levels.iter().enumerate().map(move |(index, level)| LevelRow { scenario, index, level })
            })
        }
        Table::new(self, rows)
            .scenario(|row| row.scenario)
            .with("level", |_, row| row.scenario.label(row.index))
            .with("level_mean", |_, row| row.level.mean)
            .maybe("mean", |_, row| row.scenario.mean)
            .with("effect", |_, row| row.level.effect)
    }

    fn effects(&self) -> Frame {
        self.levels()
            .with("order", |_, row| row.index + 1)
            .with("datasets", |_, row| row.level.count)
            .with("unclipped_mean", |_, row| row.level.unclipped_mean)
            .interval(["interval_low", "interval_high"], |row| {
                row.level.interval.map(|(low, high)| Interval { low, high })
            })
            .parameters(self, |part, LevelRow { scenario, level, .. }, parameter| {
                let offset = part.nodes[scenario.node].parameters.binary_search(&parameter).ok()?;
                let step = &scenario.axes[offset][level.steps[offset]];
                Some(if step.low == step.high { step.low.to_string() } else { step.short.clone() })
            })
            .spread("standard_error", |row| row.level.spread)
            .with("mean_gain", |part, row| part.metrics[row.scenario.metric].gain_of(row.level.unclipped_mean))
            .finish()
    }

    fn importance(&self) -> Frame {
        fn rows(part: &Part) -> impl Iterator<Item = (&Importance, Option<f64>)> {
            part.importance.chunk_by(|a, b| (a.dataset, a.metric) == (b.dataset, b.metric)).flat_map(|shares| {
                let main = shares.iter().filter(|share| share.parameters.len() == 1).map(|main| main.share);
                let interactions = main.sum::<Option<f64>>().map(|explained| (1.0 - explained).max(0.0));
                shares.iter().map(move |share| (share, interactions))
            })
        }
        Table::new(self, rows)
            .dataset(|(importance, _)| importance.dataset)
            .metric(|(importance, _)| importance.metric)
            .subset(|(importance, _)| &importance.parameters)
            .maybe("value", |_, (importance, _)| importance.share)
            .interval(["interval_low", "interval_high"], |(importance, _)| importance.interval)
            .spread("standard_error", |(importance, _)| importance.spread)
            .maybe("interactions", |_, (_, interactions)| interactions)
            .with("method", |part, _| part.layout.method().to_owned())
            .finish()
    }

    fn tunability(&self) -> Frame {
        Table::new(self, |part| &part.tunability)
            .dataset(|row| row.dataset)
            .metric(|row| row.metric)
            .subset(|row| &row.parameters)
            .gain(["value", "held_out"], |row| Some(row.gain))
            .maybe("interaction", |_, row| row.interaction)
            .gain(["shapley", "shapley_held_out"], |row| row.shapley)
            .with("unit", |_, row| row.unit)
            .spread("standard_error", |row| row.spread)
            .spread("shapley_standard_error", |row| row.shapley_spread)
            .finish()
    }

    fn ranges(&self) -> Frame {
        /// Advice is for all the datasets, and never for one cluster.
        fn values<'a>(part: &'a Part, row: &Worth) -> Option<&'a Values> {
            part.answers[row.metric].values_of(row.parameter).filter(|_| row.group == 0)
        }
        let text = |value: Option<&Value>| value.map(Value::to_string);
        let winners = |winners: &[(Value, usize)]| {
            winners.iter().map(|(value, count)| format!("{value} ({count})")).collect::<Vec<_>>().join(", ")
        };
        Table::new(self, |part| &part.worth)
            .cluster(|row| row.group)
            .metric(|row| row.metric)
            .with("parameter", |part, row| part.parameters[row.parameter].clone())
            .with("datasets", |_, row| row.datasets)
            .maybe("low", |_, row| Some(row.range.as_ref()?.values?.0))
            .maybe("high", |_, row| Some(row.range.as_ref()?.values?.1))
            .maybe("best_values", |_, row| Some(winners(&row.range.as_ref()?.winners)))
            .maybe("median_importance", |_, row| row.importance)
            .gain(["alone", "alone_held_out"], |row| row.alone)
            .gain(["shapley", "shapley_held_out"], |row| row.shapley)
            .maybe("mean_importance", |_, row| Some(row.mean_importance?.value))
            .uncertainty("importance", |row| row.mean_importance)
            .uncertainty("alone", |row| row.lasting)
            .maybe("alone_median", |_, row| row.lasting?.median)
            .maybe("use_start", |part, row| {
                text(values(part, row).map(|values| &values.settings[values.chosen])?.value.as_ref())
            })
            .maybe("use_low", |part, row| text(values(part, row)?.safe_ends()[0]))
            .maybe("use_high", |part, row| text(values(part, row)?.safe_ends()[1]))
            .maybe("advice", |part, row| Some(values(part, row)?.handling.words().to_owned()))
            .finish()
    }

    fn portfolios(&self) -> Frame {
        fn picks(part: &Part) -> Vec<PickRow<'_>> {
            let mut rows = Vec::new();
            for portfolios in &part.portfolios {
                let of_clusters = portfolios.clusters.iter().map(|cluster| (&cluster.picks, cluster.used));
                for (group, (picks, used)) in [(&portfolios.overall, true)].into_iter().chain(of_clusters).enumerate() {
                    let metric = portfolios.metric;
                    rows.extend(picks.iter().zip(1..).map(|(pick, order)| PickRow {
                        group,
                        metric,
                        used,
                        order,
                        pick,
                    }));
                }
            }
            rows
        }
        let shown = |part: &Part, row: PickRow| part.shown_pick(row.group, row.metric, row.pick);
        Table::new(self, picks)
            .cluster(|row| row.group)
            .metric(|row| row.metric)
            .with("order", |_, row| row.order)
            .with("configuration", |_, row| row.pick.label.clone())
            .with("used", |_, row| row.used)
            .maybe("params_dataset", |part, row| Some(part.datasets[shown(part, row)?.dataset].name.clone()))
            .maybe("params", |part, row| Some(configuration::json(&part.learner, &shown(part, row)?.params)))
            .finish()
    }

    fn evidence(&self) -> Frame {
        fn rows(part: &Part) -> impl Iterator<Item = (usize, &Evidence)> {
            part.portfolios.iter().flat_map(|lists| lists.evidence.iter().map(|evidence| (lists.metric, evidence)))
        }
        Table::new(self, rows)
            .metric(|(metric, _)| metric)
            .with("fits", |_, (_, evidence)| evidence.fits)
            .with("datasets", |_, (_, evidence)| evidence.datasets)
            .with("regret", |_, (_, evidence)| evidence.regret)
            .with("overall_regret", |_, (_, evidence)| evidence.overall_regret)
            .with("cluster_regret", |_, (_, evidence)| evidence.cluster_regret)
            .with("defaults_regret", |_, (_, evidence)| evidence.defaults_regret)
            .with("random_regret", |_, (_, evidence)| evidence.random_regret)
            .tally("defaults", |(_, evidence)| Some(evidence.against_defaults))
            .tally("defaults_on_halves", |(_, evidence)| evidence.against_defaults_on_halves)
            .tally("random", |(_, evidence)| Some(evidence.against_random))
            .maybe("worst_gain", |_, (_, evidence)| evidence.worst_gain)
            .finish()
    }

    /// A row for each cluster and metric, and a column for each node.
    fn verdicts(&self) -> Frame {
        let table = Table::new(self, |part| pairs(part.groups.len(), part.metrics.len()));
        let nodes = self.parts.iter().flat_map(|part| &part.nodes[1..]);
        let names: BTreeSet<_> = nodes.map(|node| (node.parameters.len(), &node.name)).collect();
        let table = names.into_iter().fold(
            table.cluster(|(group, _)| group).metric(|(_, metric)| metric),
            |table, (_, name)| {
                table.maybe(name, |part, (group, metric)| {
                    Some(
                        part.scenario(group, part.nodes.iter().position(|node| node.name == *name)?, metric)?
                            .significant,
                    )
                })
            },
        );
        table.finish()
    }

    fn by_node_size(&self) -> Frame {
        let largest = |part: &Part| part.nodes.last().map_or(0, |node| node.parameters.len());
        Table::new(self, |part| pairs(largest(part), part.metrics.len()))
            .with("node_size", |_, (size, _)| size + 1)
            .metric(|(_, metric)| metric)
            .shares(|part, (size, metric), scenario| {
                part.in_thesis_tables(scenario)
                    && scenario.metric == metric
                    && part.nodes[scenario.node].parameters.len() == size + 1
            })
            .finish()
    }

    /// After a cluster's metrics comes a row for all of them.
    fn by_cluster(&self) -> Frame {
        Table::new(self, |part| pairs(part.groups.len(), part.metrics.len() + 1))
            .cluster(|(group, _)| group)
            .with("metric", |part, (_, metric)| {
                part.metrics.get(metric).map_or("overall", |metric| &metric.name).to_owned()
            })
            .shares(|part, (group, metric), scenario| {
                scenario.group == group && [scenario.metric, part.metrics.len()].contains(&metric)
            })
            .finish()
    }

    fn by_metric(&self) -> Frame {
        Table::new(self, |part| 0..part.metrics.len())
            .metric(|metric| metric)
            .shares(|part, metric, scenario| part.in_thesis_tables(scenario) && scenario.metric == metric)
            .finish()
    }

    fn p_values(&self) -> Frame {
        let mut frame = self.scenarios();
        let kept = ["cluster", "node", "metric", "shapiro_p", "levene_p", "kruskal_p", "task"];
        frame.columns.retain(|(name, _)| kept.contains(&name.as_str()));
        frame
    }
}

fn pairs(outer: usize, inner: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..outer).flat_map(move |first| (0..inner).map(move |second| (first, second)))
}

impl Conover {
    /// The matrix, with the levels' labels as its header and first column.
    pub fn table(&self, scenario: &Scenario) -> Frame {
        let labels = || self.levels.iter().map(|&level| scenario.label(level));
        let columns = labels().zip(&self.p).map(|(label, p)| (label, Column::Float(p.clone())));
        Frame {
            columns: [("level".to_owned(), Column::Text(labels().map(Some).collect()))]
                .into_iter()
                .chain(columns)
                .collect(),
        }
    }
}
