//! The analysis as tables. The tasks of a mixed study share each table, and its last column, `task`, tells them apart.

use std::collections::BTreeSet;

use coppice_study::{Column, Frame, Value, tree};

use crate::{Analysis, Conover, Evidence, Gain, Level, Part, Pick, Scenario, Tally, Verdict};

/// Builds a table a column at a time, from rows that each belong to a part.
struct Table<'a, R> {
    rows: Vec<(&'a Part, R)>,
    frame: Frame,
}

trait Cell: Sized {
    fn column(cells: Vec<Option<Self>>) -> Column;
}

impl Cell for f64 {
    fn column(cells: Vec<Option<Self>>) -> Column {
        Column::Float(cells)
    }
}

impl Cell for bool {
    fn column(cells: Vec<Option<Self>>) -> Column {
        Column::Bool(cells)
    }
}

impl Cell for String {
    fn column(cells: Vec<Option<Self>>) -> Column {
        Column::Text(cells)
    }
}

impl Cell for usize {
    fn column(cells: Vec<Option<Self>>) -> Column {
        Column::Int(cells.into_iter().map(|cell| cell.map(|count| count as i64)).collect())
    }
}

impl<'a, R: Copy> Table<'a, R> {
    fn new<I: IntoIterator<Item = R>>(analysis: &'a Analysis, rows: impl Fn(&'a Part) -> I) -> Self {
        let rows = analysis.parts.iter().flat_map(|part| rows(part).into_iter().map(move |row| (part, row)));
        Self { rows: rows.collect(), frame: Frame::default() }
    }

    fn maybe<T: Cell>(mut self, name: &str, cell: impl Fn(&Part, R) -> Option<T>) -> Self {
        let cells = self.rows.iter().map(|&(part, row)| cell(part, row)).collect();
        self.frame.columns.push((name.to_owned(), T::column(cells)));
        self
    }

    fn with<T: Cell>(self, name: &str, cell: impl Fn(&Part, R) -> T) -> Self {
        self.maybe(name, |part, row| Some(cell(part, row)))
    }

    fn dataset(self, index: impl Fn(R) -> usize) -> Self {
        self.with("dataset", |part, row| part.datasets[index(row)].name.clone())
    }

    fn cluster(self, index: impl Fn(R) -> usize) -> Self {
        self.with("cluster", |part, row| part.groups[index(row)].name.clone())
    }

    fn node(self, index: impl Fn(R) -> usize) -> Self {
        self.with("node", |part, row| part.nodes[index(row)].name.clone())
    }

    fn metric(self, index: impl Fn(R) -> usize) -> Self {
        self.with("metric", |part, row| part.metrics[index(row)].name.clone())
    }

    fn subset(self, of: impl Fn(R) -> &'a Vec<usize>) -> Self {
        self.with("parameters", |part, row| tree::node_name(of(row).iter().map(|&own| &*part.parameters[own])))
    }

    fn scenario(self, of: impl Fn(R) -> &'a Scenario) -> Self {
        self.cluster(|row| of(row).group).node(|row| of(row).node).metric(|row| of(row).metric)
    }

    fn gain(self, [value, held_out]: [&str; 2], of: impl Fn(R) -> Option<Gain>) -> Self {
        self.maybe(value, |_, row| Some(of(row)?.value)).maybe(held_out, |_, row| of(row)?.held_out)
    }

    fn tally(self, against: &str, of: impl Fn(R) -> Option<Tally>) -> Self {
        self.maybe(&format!("{against}_wins"), |_, row| Some(of(row)?.wins))
            .maybe(&format!("{against}_ties"), |_, row| Some(of(row)?.ties))
            .maybe(&format!("{against}_losses"), |_, row| Some(of(row)?.losses))
    }

    /// A column for each studied parameter. One that shares its name with a column of the table is set apart.
    fn parameters(self, analysis: &Analysis, value: impl Fn(&Part, R, usize) -> Option<String>) -> Self {
        let names: BTreeSet<_> = analysis.parts.iter().flat_map(|part| &part.parameters).collect();
        names.into_iter().fold(self, |table, name| {
            let is_taken = name == "task" || table.frame.column(name).is_some();
            let column = if is_taken { format!("parameter_{name}") } else { name.clone() };
            table.maybe(&column, |part, row| value(part, row, part.parameters.binary_search(name).ok()?))
        })
    }

    /// The share of the scenarios that `counts` picks for a row which pass each rule.
    fn shares(self, counts: impl Fn(&Part, R, &Scenario) -> bool) -> Self {
        let share = |part: &Part, row: R| part.share(|scenario| counts(part, row, scenario));
        let of = |passed: usize, all: usize| (all > 0).then(|| passed as f64 / all as f64);
        self.with("scenarios", |part, row| share(part, row).scenarios)
            .with("significant", |part, row| share(part, row).significant)
            .maybe("significant_share", |part, row| of(share(part, row).significant, share(part, row).scenarios))
            .with("consistent", |part, row| share(part, row).consistent)
            .maybe("consistent_share", |part, row| of(share(part, row).consistent, share(part, row).scenarios))
    }

    fn finish(self) -> Frame {
        self.with("task", |part, _| part.task.to_string()).frame
    }
}

impl Analysis {
    /// Every table, by its path in the output folder. A table with no rows still has its columns.
    pub fn tables(&self) -> Vec<(String, Frame)> {
        let tables = [
            ("best.csv", self.best()),
            ("clusters.csv", self.clusters()),
            ("scenarios.csv", self.scenarios()),
            ("effects.csv", self.effects()),
            ("importance.csv", self.importance()),
            ("tunability.csv", self.tunability()),
            ("ranges.csv", self.ranges()),
            ("portfolios.csv", self.portfolios()),
            ("evidence.csv", self.evidence()),
            ("tables/5.3-single-factor-models.csv", self.levels().finish()),
            ("tables/6.1-verdicts.csv", self.verdicts()),
            ("tables/6.2-by-node-size.csv", self.by_node_size()),
            ("tables/6.3-by-cluster.csv", self.by_cluster()),
            ("tables/6.4-by-metric.csv", self.by_metric()),
            ("tables/B-p-values.csv", self.p_values()),
        ];
        tables.into_iter().map(|(path, frame)| (path.to_owned(), frame)).collect()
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
            .maybe("permutation_p_holm", |_, row| Some(row.permutation?.p_holm))
            .with("consistent", |_, row| row.verdict == Verdict::Consistent)
            .maybe("kendall_w", |_, row| row.permutation?.kendall_w)
            .maybe("median_range", |_, row| Some(row.permutation?.median_range))
            .with("note", |_, row| row.notes.join("; "))
            .with("verdict", |_, row| row.verdict.words().to_owned())
            .maybe("permutation_datasets", |_, row| Some(row.permutation?.datasets))
            .maybe("shapiro_w", |_, row| Some(row.shapiro?.statistic))
            .maybe("qq_r2", |_, row| Some(row.qq.as_ref()?.r_squared))
            .maybe("levene_w", |_, row| Some(row.levene?.statistic))
            .maybe("anova_f", |_, row| Some(row.anova?.statistic))
            .maybe("clip_low", |_, row| Some(row.clip?.0))
            .maybe("clip_high", |_, row| Some(row.clip?.1))
            .maybe("best_level", |_, row| Some(row.label(row.extremes?.best)))
            .maybe("worst_level", |_, row| Some(row.label(row.extremes?.worst)))
            .finish()
    }

    fn levels(&self) -> Table<'_, (&Scenario, usize, &Level)> {
        fn of(scenario: &Scenario) -> impl Iterator<Item = (&Scenario, usize, &Level)> {
            scenario.levels.iter().enumerate().map(move |(index, level)| (scenario, index, level))
        }
        Table::new(self, |part| part.scenarios.iter().flat_map(of))
            .scenario(|row| row.0)
            .with("level", |_, (scenario, index, _)| scenario.label(index))
            .with("level_mean", |_, row| row.2.mean)
            .maybe("mean", |_, row| row.0.mean)
            .with("effect", |_, row| row.2.effect)
    }

    fn effects(&self) -> Frame {
        self.levels()
            .with("order", |_, row| row.1 + 1)
            .with("datasets", |_, row| row.2.count)
            .with("unclipped_mean", |_, row| row.2.unclipped_mean)
            .maybe("interval_low", |_, row| Some(row.2.interval?.0))
            .maybe("interval_high", |_, row| Some(row.2.interval?.1))
            .parameters(self, |part, (scenario, _, level), parameter| {
                let offset = part.nodes[scenario.node].parameters.binary_search(&parameter).ok()?;
                let step = &scenario.axes[offset][level.steps[offset]];
                Some(if step.low == step.high { step.low.to_string() } else { step.short.clone() })
            })
            .finish()
    }

    fn importance(&self) -> Frame {
        Table::new(self, |part| &part.importance)
            .dataset(|row| row.dataset)
            .metric(|row| row.metric)
            .subset(|row| &row.parameters)
            .maybe("value", |_, row| row.share)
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
            .finish()
    }

    fn ranges(&self) -> Frame {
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
            .finish()
    }

    fn portfolios(&self) -> Frame {
        /// Group, metric, whether it is used, order and pick.
        fn picks(part: &Part) -> Vec<(usize, usize, bool, usize, &Pick)> {
            let mut rows = Vec::new();
            for own in &part.portfolios {
                let of_clusters = own.clusters.iter().map(|cluster| (&cluster.picks, cluster.used));
                for (group, (picks, used)) in [(&own.overall, true)].into_iter().chain(of_clusters).enumerate() {
                    rows.extend(picks.iter().zip(1..).map(|(pick, order)| (group, own.metric, used, order, pick)));
                }
            }
            rows
        }
        Table::new(self, picks)
            .cluster(|row| row.0)
            .metric(|row| row.1)
            .with("order", |_, row| row.3)
            .with("configuration", |_, row| row.4.label.clone())
            .with("used", |_, row| row.2)
            .finish()
    }

    fn evidence(&self) -> Frame {
        fn rows(part: &Part) -> impl Iterator<Item = (usize, &Evidence)> {
            part.portfolios.iter().flat_map(|own| own.evidence.iter().map(|evidence| (own.metric, evidence)))
        }
        Table::new(self, rows)
            .metric(|row| row.0)
            .with("fits", |_, row| row.1.fits)
            .with("datasets", |_, row| row.1.datasets)
            .with("regret", |_, row| row.1.regret)
            .with("overall_regret", |_, row| row.1.overall_regret)
            .with("cluster_regret", |_, row| row.1.cluster_regret)
            .with("defaults_regret", |_, row| row.1.defaults_regret)
            .with("random_regret", |_, row| row.1.random_regret)
            .tally("defaults", |row| Some(row.1.against_defaults))
            .tally("defaults_on_halves", |row| row.1.against_defaults_on_halves)
            .tally("random", |row| Some(row.1.against_random))
            .finish()
    }

    /// A row for each cluster and metric, and a column for each node.
    fn verdicts(&self) -> Frame {
        let table = Table::new(self, |part| pairs(part.groups.len(), part.metrics.len()));
        let nodes = self.parts.iter().flat_map(|part| &part.nodes[1..]);
        let names: BTreeSet<_> = nodes.map(|node| (node.parameters.len(), &node.name)).collect();
        let table = names.into_iter().fold(table.cluster(|row| row.0).metric(|row| row.1), |table, (_, name)| {
            table.maybe(name, |part, (group, metric)| {
                Some(part.scenario(group, part.nodes.iter().position(|node| node.name == *name)?, metric)?.significant)
            })
        });
        table.finish()
    }

    fn by_node_size(&self) -> Frame {
        let largest = |part: &Part| part.nodes.last().map_or(0, |node| node.parameters.len());
        Table::new(self, |part| pairs(largest(part), part.metrics.len()))
            .with("node_size", |_, row| row.0 + 1)
            .metric(|row| row.1)
            .shares(|part, (size, metric), own| {
                part.in_thesis_tables(own) && own.metric == metric && part.nodes[own.node].parameters.len() == size + 1
            })
            .finish()
    }

    /// After a cluster's metrics comes a row for all of them.
    fn by_cluster(&self) -> Frame {
        Table::new(self, |part| pairs(part.groups.len(), part.metrics.len() + 1))
            .cluster(|row| row.0)
            .with("metric", |part, row| part.metrics.get(row.1).map_or("overall", |metric| &metric.name).to_owned())
            .shares(|part, (group, metric), own| {
                own.group == group && [own.metric, part.metrics.len()].contains(&metric)
            })
            .finish()
    }

    fn by_metric(&self) -> Frame {
        Table::new(self, |part| 0..part.metrics.len())
            .metric(|metric| metric)
            .shares(|part, metric, own| part.in_thesis_tables(own) && own.metric == metric)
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
        let columns =
            labels().zip(&self.p).map(|(label, p)| (label, Column::Float(p.iter().copied().map(Some).collect())));
        Frame {
            columns: [("level".to_owned(), Column::Text(labels().map(Some).collect()))]
                .into_iter()
                .chain(columns)
                .collect(),
        }
    }
}
