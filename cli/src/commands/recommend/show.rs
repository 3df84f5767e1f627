//! A recommendation, and the outcome of `--fit`, as text.

use std::path::Path;

use coppice_analysis::configuration::{lightgbm_name, python, python_script};
use coppice_analysis::text::{counted, list, score, wrap};
use coppice_analysis::{Advice, Tally};
use coppice_fit::{Choice, Fitted, PAGE, Scores, Trial};
use coppice_learner::Learner;
use coppice_prepare::{Extra, LoadedDataset, Separation};
use coppice_study::decision::Cut;
use coppice_study::{Metric, Params};

use crate::table::indented;

const WIDTH: usize = 96;
/// The candidates that `--fit` lists, beside those that the model averages.
const MOST_LISTED: usize = 8;

fn opening(name: &str, dataset: &LoadedDataset) -> String {
    let (rows, features) =
        (counted(dataset.profile.rows as usize, "row"), counted(dataset.profile.columns.len(), "feature"));
    format!("{name}: {rows}, {features}, {} target {:?}.", dataset.task, dataset.target)
}

fn script(learner: &Learner, params: &Params) -> String {
    format!("  {}", python_script(learner, params, WIDTH).replace('\n', "\n  "))
}

pub fn advice(name: &str, dataset: &LoadedDataset, advice: &Advice, for_python: &dyn Fn(&Params) -> Params) -> String {
    let all = Vec::from_iter(advice.configurations.iter().map(|configuration| for_python(&configuration.params)));
    let learner = &advice.learner;
    let with = if learner.is_lightgbm() { String::new() } else { format!(" with {}", learner.title()) };
    let or_fit = if learner.is_lightgbm() && advice.task.is_by_row() { ", or let --fit try them all" } else { "" };
    let first = format!("Try this first{with}, for {}:\n{}", advice.metric.title, script(learner, &all[0]));
    let mut sections = vec![opening(name, dataset), first];
    sections.extend(advice.warnings.iter().map(|warning| wrap(&format!("Warning: {warning}"), "")));
    let others = all
        .iter()
        .zip(1..)
        .skip(1)
        .map(|(params, number)| format!("\n  {number}. {}", python(&advice.learner, params)));
    sections.extend((all.len() > 1).then(|| format!("Then these{or_fit}:{}", String::from_iter(others))));
    sections.extend([tuning(advice), wrap(&source(advice), ""), evidence(advice)]);
    sections.join("\n\n")
}

fn source(advice: &Advice) -> String {
    let study = advice.study.as_ref().map_or("the study".to_owned(), |name| format!("the study {name:?}"));
    let all = format!("all {} of this task in {study}", counted(advice.datasets, "dataset"));
    let Some(cluster) = &advice.cluster else { return format!("These did best on {all}.") };
    let nearest = cluster.nearest.as_ref().map(|name| format!(" The most similar is {name}.")).unwrap_or_default();
    let (datasets, description) = (counted(cluster.datasets.len(), "dataset"), &cluster.description);
    match cluster.used {
        true => {
            format!("These did best on the {datasets} like this one in {study}, which have {description}.{nearest}")
        }
        false => format!("These did best on {all}.{nearest}"),
    }
}

fn tuning(advice: &Advice) -> String {
    let is_held_out = advice.tuning.iter().any(|tuning| tuning.gain.is_some_and(|gain| gain.held_out.is_some()));
    let rows = if is_held_out { "on held-out rows" } else { "on the rows that chose it, so optimistic" };
    let parameters = advice.tuning.iter().map(|tuning| {
        let gain =
            tuning.gain.map_or("unknown".to_owned(), |gain| advice.metric.amount(gain.held_out.unwrap_or(gain.value)));
        let verdict = if tuning.worth_tuning { "yes" } else { "not shown" };
        [lightgbm_name(&tuning.parameter).to_owned(), verdict.to_owned(), gain, tuning.range.clone()]
    });
    let table = indented(["parameter", "worth tuning", "gain", "range"], parameters);
    format!("What to tune (mean gain in {} over the defaults, {rows}):\n{table}", advice.metric.title)
}

fn evidence(advice: &Advice) -> String {
    let Some(last) = advice.evidence.last() else {
        return "There is no evidence: that needs two unrelated datasets on which the metric moves.".to_owned();
    };
    let tally = |tally: Tally| format!("{}-{}-{}", tally.wins, tally.ties, tally.losses);
    let rows = advice.evidence.iter().map(|after| {
        let [regret, defaults, random] =
            [after.regret, after.defaults_regret, after.random_regret].map(|regret| format!("{regret:.3}"));
        [after.fits.to_string(), regret, defaults, tally(after.against_defaults), random, tally(after.against_random)]
    });
    let datasets = counted(last.datasets, "held-out dataset");
    let mut text = format!("Evidence from {datasets} (regret: 0 is a dataset's best configuration, 1 its worst):\n");
    text += &indented(["fits", "regret", "defaults", "won-tied-lost", "random search", "won-tied-lost"], rows);
    if let Some(halves) = last.against_defaults_on_halves {
        let how = "chosen on half of the test rows and scored on the other half";
        let sentence = format!("Against the defaults, the best of {}, {how}, {}.", last.fits, halves.words());
        text += &format!("\n{}", wrap(&sentence, "  "));
    }
    text
}

/// Some kinds of added column, for a sentence.
pub fn extras(extras: &[Extra]) -> String {
    let words = extras.iter().map(|extra| match extra {
        Extra::Ids => "target means of ids",
        Extra::Pairs => "target means of pairs",
        Extra::Means => "target means of categories",
        Extra::Text => "a score from text",
        Extra::Season => "the time of year",
        Extra::Calendar => "parts of dates",
    });
    if extras.is_empty() { "no columns".to_owned() } else { list(words) }
}

/// `best` is the best single configuration.
pub fn fit(name: &str, dataset: &LoadedDataset, fitted: &Fitted, folder: &Path, best: &Params) -> String {
    let (choice, metric) = (&fitted.leading.choice, fitted.metric);
    let (title, separation) = (metric.title(), dataset.separation());
    let how = match separation {
        Separation::Random => "",
        Separation::Copies => " that keep copies together",
        Separation::Groups => " that keep each group together",
        Separation::Time => " that train on earlier rows only",
        Separation::SplitColumn => " from the split column",
    };
    let (held_out, which) = (&fitted.leading.held_out, separation.new_rows());
    let (folds, rows) = (counted(held_out.folds(), "fold"), counted(held_out.rows(), "row"));
    let direction = if metric.higher_is_better() { "higher" } else { "lower" };
    let heading = format!("Mean {title} ({direction} is better) over {folds}{how}, with {rows} scored:");
    let saved = match choice.averaged.as_slice() {
        [] if choice.tried_no_candidate() => "the defaults, since no candidate could be tried".to_owned(),
        [] => "the defaults, since no candidate did better".to_owned(),
        [only] => format!("candidate {}", only + 1),
        several => format!("the average of candidates {}", list(several.iter().map(|index| index + 1))),
    };
    let mut outcome = format!(
        "The model is {saved}, fitted on all rows. On {which}, expect its {title} to be about {}. The table is \
         from before any averaging and calibration, and is optimistic about the winner, which those folds also chose.",
        score(choice.estimate, None)
    );
    if let Some((_, judged)) = &fitted.familiar {
        let which =
            if separation == Separation::Time { "within the training period" } else { "of the training groups" };
        let estimate = score(judged.choice.estimate, None);
        outcome +=
            &format!(" Rows {which} get a second model, chosen on random folds; expect about {estimate} for those.");
    }
    if let Some(Cut { threshold, precision, recall, .. }) = fitted.leading.decision {
        outcome += &format!(
            " It predicts {:?} from a probability of {threshold:.3} up, which had a precision of {precision:.2} and a \
             recall of {recall:.2} on the rows that chose it.",
            dataset.labels()[1]
        );
    }
    outcome += &format!(" {} shows how it did, and which columns matter.", folder.join(PAGE).display());
    let mut configuration = format!("The best single configuration, in Python:\n{}", script(&Learner::Lightgbm, best));
    if !choice.extras.is_empty() {
        configuration += &format!("\n{}", wrap(&format!("Its X had columns added: {}.", extras(&choice.extras)), "  "));
    }
    [
        opening(name, dataset),
        format!("{}\n{}", wrap(&heading, ""), scores(metric, choice)),
        format!("{}\n  coppice predict {} NEW_ROWS --out predictions.csv", wrap(&outcome, ""), folder.display()),
        configuration,
    ]
    .join("\n\n")
}

fn scores(metric: Metric, choice: &Choice) -> String {
    let of_defaults = choice.defaults.as_ref().map(|trial| trial.scores.mean());
    let row = |label: String, trees: String, scores: &Scores| {
        let mean = score(scores.mean(), of_defaults);
        let decimals = mean.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        [label, trees, mean, scores.spread().map_or("-".to_owned(), |spread| format!("{spread:.decimals$}"))]
    };
    let of_trial = |label: String, trial: &Trial| {
        row(label, format!("{}{}", trial.trees(), if trial.cut_short { " (out of time)" } else { "" }), &trial.scores)
    };
    let mut trials =
        Vec::from_iter(choice.trials.iter().zip(0..).filter_map(|(trial, index)| Some((index, trial.as_ref()?))));
    trials.sort_by(|(_, a), (_, b)| a.scores.loss(metric).total_cmp(&b.scores.loss(metric)));
    let listed =
        trials.iter().enumerate().filter(|(rank, (index, _))| *rank < MOST_LISTED || choice.averaged.contains(index));
    let candidates = listed.map(|(_, (index, trial))| of_trial(format!("candidate {}", index + 1), trial));
    let average = (choice.averaged.len() > 1).then(|| {
        let numbers = list(choice.averaged.iter().map(|index| index + 1));
        row(format!("average of {numbers}"), String::new(), &choice.scores)
    });
    let defaults = choice.defaults.iter().map(|trial| of_trial("the defaults".to_owned(), trial));
    let constant = choice.constant.map(|mean| row("a constant".to_owned(), String::new(), &Scores(vec![mean])));
    let rows = average.into_iter().chain(candidates).chain(defaults).chain(constant);
    indented(["model", "trees", metric.title(), "standard deviation"], rows)
}
