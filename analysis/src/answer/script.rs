//! Python that trains one configuration on a dataset's first split, and prints the score that the study has for it.
//!
//! All that is particular to the dataset stays inside `read`, so that other data can take its place with no harm.

use coppice_learner::{Code, Learner, SURVIVAL_LABELS};
use coppice_study::{Loss, Metric, Params, Task};

use crate::configuration::python_script;
use crate::{DatasetResults, Part, SplitFiles, text};

/// Of the lines of the parameters.
const WIDTH: usize = 88;

impl Part {
    /// `score` is the one that it will print, where that is known.
    pub(super) fn script(
        &self,
        results: &DatasetResults,
        metric: usize,
        params: &Params,
        score: Option<f64>,
    ) -> Option<String> {
        let stops_early = self.learner.stops_early(params);
        let files = results.files.as_ref()?;
        let Code { import, train, predict } = self.learner.code(self.task, params, files.cutoff);
        let valid = if stops_early { "X_valid, y_valid, weight_valid = read(\"valid\")\n" } else { "" };
        let name = &self.metrics[metric].name;
        let (scoring, scorer) = match self.own_metrics.iter().find(|function| function.name() == name) {
            Some(function) => {
                let labels = if self.task == Task::Survival { SURVIVAL_LABELS } else { "y" };
                let group = if self.task == Task::Ranking { "group=sizes(\"test\"), " } else { "" };
                (
                    format!("from {} import {name}", function.module()),
                    format!(
                        "{name}({labels}, predicted, {group}**({{}} if weight is None else {{\"sample_weight\": weight}}))"
                    ),
                )
            }
            None => {
                let scorer = self.scorer(Metric::from_name(name)?, params, results.classes)?;
                (if scorer.starts_with("metrics.") { "from sklearn import metrics" } else { "" }.to_owned(), scorer)
            }
        };
        let helpers =
            String::from_iter(helpers(self.task, Metric::from_name(name), files).map(|code| format!("\n\n{code}")));
        let uses_numpy = [&helpers, &train, &scorer].iter().any(|code| code.contains("np."));
        let numpy = if uses_numpy { "import numpy as np" } else { "" };
        let imports = ["from pathlib import Path", &import, numpy, "import pandas as pd", &scoring];
        let imports = Vec::from_iter(imports.into_iter().filter(|line| !line.is_empty())).join("\n");
        let own_learner = if let Learner::Own(function) = &self.learner { Some(function) } else { None };
        let allow = String::from_iter(
            own_learner.into_iter().chain(&self.own_metrics).map(|function| format!(" --allow {function}")),
        );
        let expected = score.map(|score| format!("  # {}", text::score(score, None))).unwrap_or_default();
        Some(format!(
            "# Run this in the output folder. If that has no prepared/ yet, first run there:
#   coppice run study.toml --out . --prepared{allow}
# If `coppice export` wrote the folder, export it again with --prepared instead.
{imports}

{}

{}{helpers}

X, y, weight = read(\"train\")
{valid}{train}
X, y, weight = read(\"test\")
predicted = {predict}
print({scorer}){expected}",
            python_script(&self.learner, params, WIDTH),
            reader(files),
        ))
    }

    /// The metric of `y`, `predicted` and `weight`.
    fn scorer(&self, metric: Metric, params: &Params, classes: usize) -> Option<String> {
        let labels = if self.task == Task::Multiclass { format!(", labels=range({classes})") } else { String::new() };
        Some(match metric {
            Metric::Auc if self.task == Task::Multiclass => {
                call("roc_auc_score", &format!(", multi_class=\"ovr\"{labels}"))
            }
            Metric::Auc => call("roc_auc_score", ""),
            Metric::Brier => call("brier_score_loss", &labels),
            Metric::Logloss => call("log_loss", &labels),
            Metric::AveragePrecision => call("average_precision_score", ""),
            Metric::Accuracy => call("accuracy_score", ".argmax(axis=1)"),
            Metric::Rmse => call("root_mean_squared_error", ""),
            Metric::R2 => call("r2_score", ""),
            Metric::Ndcg | Metric::Map => {
                "np.average([of_query(y[rows], predicted[rows]) for rows in queries(\"test\")], weights=query_weights(\"test\", weight))".to_owned()
            }
            Metric::Concordance => "concordance(y, predicted, np.ones(len(y)) if weight is None else weight.to_numpy())".to_owned(),
            _ => loss_scorer(self.learner.loss(params, metric)?),
        })
    }
}

/// A metric of scikit-learn's, with `more` after its first two arguments.
fn call(function: &str, more: &str) -> String {
    format!("metrics.{function}(y, predicted{more}, sample_weight=weight)")
}

fn loss_scorer(loss: Loss) -> String {
    let (error, mean) = ("abs(y - predicted)", |of_row: String| format!("np.average({of_row}, weights=weight)"));
    match loss {
        Loss::Absolute => call("mean_absolute_error", ""),
        Loss::Pinball { quantile } => call("mean_pinball_loss", &format!(", alpha={quantile}")),
        Loss::Poisson => call("mean_poisson_deviance", ""),
        Loss::Gamma => call("mean_gamma_deviance", ""),
        Loss::Tweedie { power } => call("mean_tweedie_deviance", &format!(", power={power}")),
        Loss::Relative => mean(format!("{error} / abs(y).clip(min=1)")),
        Loss::Huber { threshold } => {
            mean(format!("np.where({error} <= {threshold}, {error}**2 / 2, {threshold} * ({error} - {threshold} / 2))"))
        }
        Loss::Fair { threshold } => {
            mean(format!("{threshold} * {error} - {threshold}**2 * np.log1p({error} / {threshold})"))
        }
    }
}

/// What the script needs for a task or a metric that scikit-learn lacks, or has by other conventions.
fn helpers(task: Task, metric: Option<Metric>, files: &SplitFiles) -> impl Iterator<Item = String> {
    let (folder, cutoff) = (serde_json::Value::from(&*files.folder), files.cutoff.unwrap_or_default());
    let queries = format!(
        "def sizes(part):  # each query's rows follow each other
    return pd.read_parquet(Path({folder}) / f\"{{part}}_queries.parquet\")[\"size\"].to_numpy(int)

def queries(part):
    return np.split(np.arange(sizes(part).sum()), sizes(part).cumsum()[:-1])

def query_weights(part, weight):
    return None if weight is None else [weight[rows].mean() for rows in queries(part)]"
    );
    let of_query = |title: &str, formula: &str| {
        format!(
            "def of_query(y, scores):  # LightGBM's {title} at {cutoff}
    shown = y[np.argsort(-scores, kind=\"stable\")][:{cutoff}]
    places = np.arange(1, len(shown) + 1)
    {formula} if y.any() else 1"
        )
    };
    let of_metric = metric.and_then(|metric| match metric {
        Metric::Ndcg => Some(of_query(
            "NDCG",
            "gain = lambda rows: ((2**rows - 1) / np.log2(places + 1)).sum()
    return gain(shown) / gain(np.sort(y)[::-1][: len(shown)])",
        )),
        Metric::Map => Some(of_query(
            "MAP",
            "return ((shown > 0).cumsum() / places)[shown > 0].sum() / min((y > 0).sum(), len(shown))",
        )),
        Metric::Concordance => Some(
            "def concordance(y, risk, weight):  # Harrell's C; a censored time is negative
    agreeing = pairs = 0
    for row in np.flatnonzero(y > 0):
        later = weight[row] * weight * ((abs(y) > y[row]) | (y == -y[row]))
        agreeing += later @ np.where(abs(risk - risk[row]) <= 1e-8, 0.5, risk < risk[row])
        pairs += later.sum()
    return agreeing / pairs"
                .to_owned(),
        ),
        _ => None,
    });
    (task == Task::Ranking).then_some(queries).into_iter().chain(of_metric)
}

/// Categories are marked in `X` itself, with each code standing for itself.
fn reader(files: &SplitFiles) -> String {
    let categories = match &files.categorical[..] {
        [] => String::new(),
        columns => format!(
            "\n    X = X.astype(dict.fromkeys({columns:?}, pd.CategoricalDtype(range({}))))",
            files.most_categories
        ),
    };
    // A JSON string is a Python string too.
    let folder = serde_json::Value::from(&*files.folder);
    format!(
        "def read(part):  # the study's first split; put your own rows in its place
    folder = Path({folder})
    rows = pd.read_parquet(folder / f\"{{part}}.parquet\").to_numpy()
    X, y = pd.DataFrame(rows[:, :-1]), rows[:, -1]{categories}
    weights = folder / f\"{{part}}_weights.parquet\"
    return X, y, pd.read_parquet(weights)[\"weight\"] if weights.exists() else None"
    )
}
