//! A recommendation as text.

use coppice_analysis::text::{count, list, number, wrap};
use coppice_analysis::{Advice, Tally};
use coppice_data::LoadedDataset;
use coppice_study::{Params, Value};

use super::fit::Fitted;
use crate::table::indented;

/// `first` is the configuration to paste: the first pick, or the one that `--fit` found best.
pub fn advice(
    name: &str,
    dataset: &LoadedDataset,
    advice: &Advice,
    fitted: Option<&Fitted>,
    first: &Params,
    for_python: &dyn Fn(&Params) -> Params,
) -> String {
    let (rows, features) =
        (count(dataset.profile.rows as usize, "row"), count(dataset.profile.columns.len(), "feature"));
    let mut opening = vec![format!("{name}: {rows}, {features}, {} target {:?}.", dataset.task, dataset.target)];
    opening.extend(placement(advice));
    opening.extend(advice.warnings.iter().map(|warning| format!("Warning: {warning}")));
    let mut sections = vec![opening.iter().map(|text| wrap(text, "")).collect::<Vec<_>>().join("\n")];

    let all: Vec<_> = advice.configurations.iter().map(|own| for_python(&own.params)).collect();
    let shared = for_python(&advice.defaults).filter(|name, _| name != "num_iterations");
    let mut lines = vec![format!("Try these first, for {}:", advice.metric.title)];
    for (index, params) in all.iter().enumerate() {
        let score = fitted.map(|fitted| format!("  # {}", score(fitted.scores[index]))).unwrap_or_default();
        lines.push(format!("  {}. {}{score}", index + 1, python(&params.filter(|name, _| shared.get(name).is_none()))));
    }
    sections.extend([lines.join("\n"), tuning(advice), evidence(advice)]);
    sections.extend(fitted.map(|fitted| fit(advice, fitted)));
    let which = if fitted.is_some() { "The best" } else { "The first" };
    sections.push(format!(
        "{which}, in Python:\n  params = {}\n  model = lightgbm.train(params, lightgbm.Dataset(X, y))",
        python(first)
    ));
    sections.join("\n\n")
}

fn placement(advice: &Advice) -> Vec<String> {
    let study = advice.study.as_ref().map_or("the study".to_owned(), |name| format!("the study {name:?}"));
    let overall = format!("the portfolio of all {}", count(advice.datasets, "dataset"));
    let Some(cluster) = &advice.cluster else {
        return vec![format!("There are no clusters in {study}, so this is {overall}.")];
    };
    let nearest =
        cluster.nearest.as_ref().map(|name| format!(" The most similar dataset is {name}.")).unwrap_or_default();
    let (datasets, description) = (count(cluster.datasets.len(), "dataset"), &cluster.description);
    let regrets = cluster.regret.zip(cluster.overall_regret).map(|(own, overall)| {
        format!(
            " On the cluster's held-out datasets its own has regret {}, and the overall one {}.",
            number(own),
            number(overall)
        )
    });
    let source = if cluster.used { "the cluster's own portfolio" } else { &overall };
    vec![
        format!(
            "In {study} it is nearest to cluster {} ({datasets}), which has {description}.{nearest}",
            cluster.number
        ),
        format!("This is {source}.{}", regrets.unwrap_or_default()),
    ]
}

fn tuning(advice: &Advice) -> String {
    let is_held_out = advice.tuning.iter().any(|own| own.gain.is_some_and(|gain| gain.held_out.is_some()));
    let rows = if is_held_out { "on held-out rows" } else { "on the rows that chose it, so optimistic" };
    let parameters = advice.tuning.iter().map(|own| {
        let gain =
            own.gain.map_or("unknown".to_owned(), |gain| advice.metric.amount(gain.held_out.unwrap_or(gain.value)));
        [own.parameter.clone(), if own.worth_tuning { "yes" } else { "no" }.to_owned(), gain, own.range.clone()]
    });
    let table = indented(["parameter", "worth tuning", "gain", "range"], parameters);
    format!("What to tune (mean gain in {} over the defaults, {rows}):\n{table}", advice.metric.title)
}

fn evidence(advice: &Advice) -> String {
    let Some(last) = advice.evidence.last() else {
        return "There is no evidence: that needs two unrelated datasets on which the metric moves.".to_owned();
    };
    let tally = |own: Tally| format!("{}-{}-{}", own.wins, own.ties, own.losses);
    let rows = advice.evidence.iter().map(|own| {
        let [regret, defaults, random] =
            [own.regret, own.defaults_regret, own.random_regret].map(|x| format!("{x:.3}"));
        [own.fits.to_string(), regret, defaults, tally(own.against_defaults), random, tally(own.against_random)]
    });
    let datasets = count(last.datasets, "held-out dataset");
    let mut text = format!("Evidence from {datasets} (regret: 0 is a dataset's best configuration, 1 its worst):\n");
    text += &indented(["fits", "regret", "defaults", "won-tied-lost", "random search", "won-tied-lost"], rows);
    if let Some(halves) = last.against_defaults_on_halves {
        let how = "chosen on half of the test rows and scored on the other half";
        let outcome =
            list([format!("won {}", halves.wins), format!("tied {}", halves.ties), format!("lost {}", halves.losses)]);
        text += &format!(
            "\n{}",
            wrap(&format!("Against the defaults, the best of {}, {how}, {outcome}.", last.fits), "  ")
        );
    }
    text
}

fn score(score: Option<f64>) -> String {
    score.map_or("undefined".to_owned(), |score| format!("{score:.5}"))
}

fn fit(advice: &Advice, fitted: &Fitted) -> String {
    let (rows, defaults) = (count(fitted.validation_rows, "validation row"), score(fitted.defaults_score));
    let outcome = match fitted.best {
        Some(best) => format!(
            "number {} did best, with {} against {defaults} for the defaults",
            best + 1,
            score(fitted.scores[best])
        ),
        None => format!("the defaults did best, with {defaults}"),
    };
    let text = format!("By {} on {rows}, {outcome}. The winner's score is a little optimistic.", advice.metric.title);
    format!("{}\n  model, fitted on all rows: {}\n  its encoding: {}", wrap(&text, ""), fitted.model, fitted.encoding)
}

/// A dict literal. Checked text values are plain words and numbers, which need no escapes.
fn python(params: &Params) -> String {
    let item = |(name, value): (&str, &Value)| match value {
        Value::Bool(flag) => format!("\"{name}\": {}", if *flag { "True" } else { "False" }),
        Value::Text(text) => format!("\"{name}\": \"{text}\""),
        number => format!("\"{name}\": {number}"),
    };
    format!("{{{}}}", params.iter().map(item).collect::<Vec<_>>().join(", "))
}
