//! Tables over many scenarios: the thesis's tables 6.1 to 6.4 and appendix B, and their like for the permutation test.

use coppice_analysis::{ALPHA, Scenario, Share, Test, Verdict};

use super::{leading, optional};
use crate::chart::extent;
use crate::table::{Align, Cell, Table, Tone};
use crate::text;
use crate::view::View;

/// A row for each node and metric, with the cells that `cells` gives for them.
fn by_node_and_metric(view: &View, table: Table, cells: impl Fn(usize, usize) -> Vec<Cell>) -> Table {
    let pairs =
        view.listed_nodes.iter().flat_map(|&node| (0..view.part.metrics.len()).map(move |metric| (node, metric)));
    table.rows(pairs.map(|(node, metric)| {
        [vec![leading(metric, || view.node(node)), Cell::new(view.metric(metric))], cells(node, metric)].concat()
    }))
}

fn node_and_metric(table: Table) -> Table {
    table.columns(Align::Prose, ["Parameters"]).columns(Align::Left, ["Metric"])
}

/// A column for each group, and a link in each cell.
fn grid(view: &View, table: Table, cell: impl Fn(&Scenario) -> Cell) -> Table {
    let groups = view.groups();
    let heading = |group: usize| {
        format!("{} ({})", if group == 0 { "All" } else { view.group(group) }, view.part.with_results(group).count())
    };
    by_node_and_metric(
        view,
        node_and_metric(table).columns(Align::Centre, groups.clone().map(heading)),
        |node, metric| {
            let linked = |scenario: &Scenario| cell(scenario).link(view.scenario_id(scenario));
            groups
                .clone()
                .map(|group| view.part.scenario(group, node, metric).map(linked).unwrap_or_default())
                .collect()
        },
    )
}

pub fn consistency(view: &View) -> Table {
    let caption = "Each cell gives the median range of the metric over the levels, and each heading the number of \
                   datasets. ● The datasets agree on the shape of the effect (permutation test, corrected p < 0.05). \
                   ○ They were not shown to. ? There are too few datasets to tell, which is not the same as no effect.";
    let column = |metric: usize| {
        let scenarios = view.part.scenarios.iter().filter(|scenario| scenario.metric == metric && scenario.group == 0);
        let ranges = scenarios.filter_map(|scenario| Some(scenario.permutation?.median_range));
        let (least, most) = extent(ranges).unwrap_or_default();
        view.column(metric, (10.0 * least).clamp(0.1 * most, most))
    };
    let columns: Vec<_> = (0..view.part.metrics.len()).map(column).collect();
    grid(view, Table::new("Verdicts and effect sizes", caption).named(view.id("verdicts")), |scenario| {
        let range = text::optional(scenario.permutation.map(|test| test.median_range), columns[scenario.metric]);
        let (words, tone) = match scenario.agreement {
            Verdict::Agree => (format!("● {range}"), Tone::Strong),
            Verdict::NotShown => (format!("○ {range}"), Tone::Plain),
            Verdict::TooFewDatasets => (format!("? {range}"), Tone::Faint),
            Verdict::Flat | Verdict::Untested => (scenario.agreement.words().to_owned(), Tone::Faint),
        };
        Cell::new(words).tone(tone).tip(scenario.agreement.words())
    })
}

/// The thesis's verdict: its sign, its words and its tone.
pub fn thesis_verdict(scenario: &Scenario) -> (&'static str, &'static str, Tone) {
    match (scenario.levene, scenario.kruskal) {
        _ if scenario.significant => ("✓", "significant", Tone::Strong),
        (Some(_), Some(kruskal)) if kruskal.p < ALPHA => ("≠", "unequal variances", Tone::Warning),
        (Some(_), Some(_)) => ("×", "not significant", Tone::Plain),
        _ => (text::MISSING, "not computable", Tone::Faint),
    }
}

pub fn significance(view: &View) -> Table {
    let caption = "✓ Significant. × Kruskal-Wallis finds no difference. ≠ It finds one, but Levene's test rejects \
                   equal variances, so the rule does not count it. – A test could not be computed.";
    let table = Table::new("Verdicts by the thesis's rule (its table 6.1)", caption);
    grid(view, table.named(view.id("thesis-verdicts")), |scenario| {
        let (sign, words, tone) = thesis_verdict(scenario);
        Cell::new(sign).tone(tone).tip(words)
    })
}

/// The share of significant scenarios by node size, by cluster and by metric.
pub fn shares(view: &View) -> [Table; 3] {
    let part = view.part;
    let metrics = 0..part.metrics.len();
    let cell = |Share { tested, significant, .. }: Share| match tested {
        0 => Cell::new(text::MISSING),
        _ => Cell::new(format!("{} ({significant} of {tested})", text::percent(significant as f64 / tested as f64))),
    };
    let row = |label: String, keep: &dyn Fn(&Scenario) -> bool| {
        let share = |metric| {
            cell(part.share(|scenario| scenario.metric == metric && part.in_thesis_tables(scenario) && keep(scenario)))
        };
        [Cell::new(label)].into_iter().chain(metrics.clone().map(share)).collect::<Vec<_>>()
    };
    let table = |name: &str, by: &str, number: &str, heading: &str| {
        let titles = metrics.clone().map(|metric| text::capitalised(view.metric(metric)));
        let table = Table::new(
            format!("Significant scenarios by {by} (the thesis's table {number})"),
            "Of those that could be tested.",
        );
        table.named(view.id(name)).columns(Align::Left, [heading]).columns(Align::Right, titles)
    };
    let sizes = (1..=part.parameters.len()).filter(|&size| view.nodes_of_size(size).next().is_some());
    let size =
        |size| row(text::counted(size, "parameter"), &|scenario| part.nodes[scenario.node].parameters.len() == size);
    let groups = usize::from(part.groups.len() > 1)..part.groups.len();
    let title = |group: usize| view.group(if view.has_clusters() { group } else { 0 }).to_owned();
    [
        table("thesis-by-size", "combination", "6.2", "Varied together").rows(sizes.map(size)),
        table("thesis-by-cluster", "cluster", "6.3", "Group")
            .rows(groups.map(|group| row(title(group), &|scenario| scenario.group == group))),
        table("thesis-by-metric", "metric", "6.4", "").rows([row("Significant".to_owned(), &|_| true)]),
    ]
}

fn p(test: Option<Test>, flagged: Option<Tone>) -> Cell {
    let tone = flagged.filter(|_| test.is_some_and(|test| test.p < ALPHA));
    optional(test.map(|test| test.p), text::p_value).tone(tone.unwrap_or_default())
}

fn corrected_p(scenario: &Scenario) -> Cell {
    let cell = optional(scenario.agreement_p, text::p_value);
    cell.tone_if(scenario.agreement == Verdict::Agree, Tone::Strong)
}

/// The scenarios that pass one method and not the other.
pub fn disagreements(view: &View) -> Table {
    let disagree = |scenario: &&Scenario| scenario.significant != (scenario.agreement == Verdict::Agree);
    let row = |scenario: &Scenario| {
        vec![
            Cell::new(view.group(scenario.group)),
            Cell::new(view.node(scenario.node)).link(view.scenario_id(scenario)),
            Cell::new(view.metric(scenario.metric)),
            Cell::new(thesis_verdict(scenario).1),
            Cell::new(scenario.agreement.words()),
            corrected_p(scenario),
        ]
    };
    let table = Table::new("Where the two methods disagree", "Each of these passes one and not the other.");
    let table = node_and_metric(table.named(view.id("disagreements")).columns(Align::Left, ["Group"]));
    let scenarios = view.scenarios();
    let table =
        table.columns(Align::Left, ["Thesis's rule", "Permutation test"]).columns(Align::Right, ["Corrected p"]);
    table.rows(scenarios.filter(disagree).map(row))
}

/// Every p-value of one group.
pub fn p_values(view: &View, group: usize) -> Table {
    let caption = "Italics mark a rejected assumption, and bold a difference at the 5% level. The last three columns \
                   belong to the permutation test, which is not the thesis's.";
    let table = Table::new(format!("{}: p-values (the thesis's appendix B)", view.group(group)), caption);
    let headings = ["Shapiro-Wilk", "Levene", "ANOVA", "Kruskal-Wallis", "Permutation", "Corrected", "Kendall's W"];
    let table = node_and_metric(table.named(view.id(&format!("p-values-{}", view.part.groups[group].name))));
    by_node_and_metric(view, table.columns(Align::Right, headings), |node, metric| {
        let Some(scenario) = view.part.scenario(group, node, metric) else {
            return vec![Cell::default(); headings.len()];
        };
        vec![
            p(scenario.shapiro, Some(Tone::Warning)),
            p(scenario.levene, Some(Tone::Warning)),
            p(scenario.anova, None),
            p(scenario.kruskal, Some(Tone::Strong)),
            optional(scenario.permutation.map(|test| test.p), text::p_value),
            corrected_p(scenario),
            optional(scenario.permutation.and_then(|test| test.kendall_w), |w| format!("{w:.2}")),
        ]
    })
}
