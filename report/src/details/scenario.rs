//! The page of one scenario.

use coppice_analysis::{ALPHA, MOST_CONOVER_LEVELS, Scenario, Verdict};
use maud::{Markup, html};

use super::{cards, notes, switch};
use crate::figures::{deltas, effects, model};
use crate::sheet::Sheet;
use crate::tables::{scenario as tables, verdicts};
use crate::text;
use crate::view::View;

pub fn page(view: &View, scenario: &Scenario, sheet: &mut Sheet) -> Markup {
    let &Scenario { group, node, metric, .. } = scenario;
    let link = |group, metric| Some(view.scenario_id(view.part.scenario(group, node, metric)?));
    let metrics =
        (0..view.part.metrics.len()).filter_map(|metric| Some((metric, view.metric(metric), link(group, metric)?)));
    let groups = view.groups().filter_map(|group| Some((group, view.group(group), link(group, metric)?)));
    html! {
        p.kicker { "Scenario" @if let Some(task) = view.task { " · " (task) } }
        h1 { (view.node(node)) }
        p.lede {
            "Its effect on test " (view.metric(metric)) " · " (view.group(group)) " · "
            (text::counted(scenario.series.len(), "dataset")) " · " (text::counted(scenario.levels.len(), "level"))
        }
        div.switches { (switch("Metric", metric, metrics)) (switch("Group", group, groups)) }
        @if scenario.levels.is_empty() {
            p.notice {
                "No dataset of this group has the results that this scenario needs, so there is nothing to draw."
            }
            (notes(&scenario.notes))
        } @else {
            (headline(view, scenario))
            p { (meaning(scenario)) " " (extremes(view, scenario)) }
            (notes(&scenario.notes))
            (sheet.figures(effects::mean(view, scenario).into_iter().chain([deltas::plot(view, scenario)])))
            h2 { "By the thesis's method" }
            (thesis(view, scenario, sheet))
            h2 { "Levels" }
            (sheet.table(tables::levels(view, scenario)))
        }
    }
}

fn headline(view: &View, scenario: &Scenario) -> Markup {
    let test = scenario.permutation;
    let p = test
        .zip(scenario.agreement_p)
        .map(|(test, corrected)| format!("p = {}; corrected, {}", text::p_value(test.p), text::p_value(corrected)));
    let range = text::optional(test.map(|test| test.median_range), |range| view.amount(scenario.metric, range));
    let agreement = text::optional(test.and_then(|test| test.kendall_w), |w| format!("{w:.2}"));
    let chance = test.map(|test| format!("Kendall's W; chance is {:.2}", 1.0 / test.datasets.max(1) as f64));
    let kruskal = scenario.kruskal.map(|test| format!("Kruskal-Wallis {}", text::p_equals(test.p)));
    cards([
        ("Verdict on the datasets", text::capitalised(scenario.agreement.words()), p.unwrap_or_default()),
        ("Median range", range, "from the worst level to the best".to_owned()),
        ("Agreement", agreement, chance.unwrap_or_default()),
        ("Thesis's rule", text::capitalised(verdicts::thesis_verdict(scenario).1), kruskal.unwrap_or_default()),
    ])
}

fn meaning(scenario: &Scenario) -> String {
    let (datasets, p) = scenario.permutation.map_or((0, 1.0), |test| (test.datasets, test.p));
    let datasets = text::counted(datasets, "dataset");
    match scenario.agreement {
        Verdict::Agree => format!("The {datasets} agree on the shape of this effect more than chance allows."),
        Verdict::NotShown if p < ALPHA && scenario.against_interactions_p.is_some_and(|p| p >= ALPHA) => {
            format!("The {datasets} show a like pattern, but it may come from the other parameters' interactions.")
        }
        Verdict::NotShown if p < ALPHA => format!(
            "The agreement of the {datasets} would pass as a test on its own, but not after the correction for the \
             other sets of as many parameters."
        ),
        Verdict::NotShown => format!(
            "The {datasets} were not shown to agree on the shape of this effect. It may still matter on each, in \
             different directions."
        ),
        Verdict::TooFewDatasets => {
            format!("With {datasets} even perfect agreement could not pass, so this is no evidence against an effect.")
        }
        Verdict::Flat => "The metric is the same at every level, on every dataset.".to_owned(),
        Verdict::Untested => "The permutation test needs two levels, and a dataset that has them all.".to_owned(),
    }
}

fn extremes(view: &View, scenario: &Scenario) -> Markup {
    let mean = |level: usize| view.part.metrics[scenario.metric].gain_of(scenario.levels[level].unclipped_mean);
    let level = |level: usize| {
        let settings = view.parameters(scenario.node).zip(scenario.steps(level));
        let settings = settings.map(|(name, step)| format!("{name} {}", text::step(step)));
        html! { b { (settings.collect::<Vec<_>>().join(", ")) } ", which gains " (view.gain(scenario.metric, mean(level))) }
    };
    html! {
        @if let Some(extremes) = scenario.unclipped_extremes.filter(|extremes| mean(extremes.best) != mean(extremes.worst)) {
            "The level with the best mean is " (level(extremes.best)) " over the baseline. The worst is " (level(extremes.worst)) "."
        }
    }
}

fn thesis(view: &View, scenario: &Scenario, sheet: &mut Sheet) -> Markup {
    let gain = |gain| view.gain(scenario.metric, gain);
    let part = view.part;
    html! {
        p {
            @if let Some((low, high)) = scenario.clip.map(|deltas| part.metrics[scenario.metric].gains_of(deltas)) {
                "Here the gains are clipped to between " (gain(low)) " and " (gain(high)) ". "
            }
            @if scenario.levels.len() > MOST_CONOVER_LEVELS {
                "Conover's pairwise test is drawn for up to " (MOST_CONOVER_LEVELS) " levels. For these, "
                code {
                    "coppice analyze DIR --conover " (part.groups[scenario.group].name)
                    ":" (part.nodes[scenario.node].name) ":" (part.metrics[scenario.metric].name)
                }
                " writes it as a table."
            }
        }
        (sheet.figures([model::single_factor, model::qq, model::conover].map(|figure| figure(view, scenario))))
        (sheet.table(tables::tests(scenario)))
    }
}
