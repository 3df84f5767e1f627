//! The Python that trains a configuration as a study did.

use crate::{Learner, Params, Role, Task};

/// The labels of a survival task as scikit-survival takes them.
pub const SURVIVAL_LABELS: &str = "np.rec.fromarrays([y > 0, abs(y)], names=\"event,time\")";

/// A learner's own lines of a script that has `params`, `X`, `y` and `weight`, NumPy as `np`, and for a ranking `sizes` and `query_weights`.
pub struct Code {
    pub import: String,
    /// It assigns to `model`. To stop early, it also reads `X_valid`, `y_valid` and `weight_valid`.
    pub train: String,
    /// For `X`: the probabilities of the positive class or of every class, or values, scores or risks.
    pub predict: String,
}

impl Learner {
    /// `cutoff` is that of a ranking's metrics, on which its training stops early.
    pub fn code(&self, task: Task, params: &Params, cutoff: Option<u32>) -> Code {
        let stops_early = self.stops_early(params);
        let if_stopping = |code: &'static str| if stops_early { code } else { "" };
        let kind = if task.has_classes() { "Classifier" } else { "Regressor" };
        let predict_like_scikit_learn = |rows: &str| match task {
            Task::Binary => format!("model.predict_proba({rows})[:, 1]"),
            Task::Multiclass => format!("model.predict_proba({rows})"),
            _ => format!("model.predict({rows})"),
        };
        let cutoff = cutoff.filter(|_| stops_early);
        match self {
            Self::Lightgbm => {
                let group = |part: &str| match task {
                    Task::Ranking => format!(", group=sizes(\"{part}\")"),
                    _ => String::new(),
                };
                let valid =
                    format!("valid = lightgbm.Dataset(X_valid, y_valid, weight=weight_valid{})\n", group("valid"));
                Code {
                    import: "import lightgbm".to_owned(),
                    train: format!(
                        "{}{}model = lightgbm.train(params, lightgbm.Dataset(X, y, weight=weight{}){})",
                        cutoff.map(|rows| format!("params[\"eval_at\"] = {rows}\n")).unwrap_or_default(),
                        if stops_early { &valid } else { "" },
                        group("train"),
                        if_stopping(", valid_sets=[valid]"),
                    ),
                    predict: "model.predict(X)".to_owned(),
                }
            }
            Self::Xgboost => self.xgboost_code(task, params, cutoff),
            Self::Catboost => Code {
                import: "import catboost".to_owned(),
                train: format!(
                    "categories = list(X.select_dtypes(\"category\"))\n\
                     {}model = catboost.CatBoost{kind}(**params).fit(X, y, categories, sample_weight=weight{})",
                    if_stopping("valid = catboost.Pool(X_valid, y_valid, categories, weight=weight_valid)\n"),
                    if_stopping(", eval_set=valid"),
                ),
                predict: predict_like_scikit_learn("X"),
            },
            Self::HistGradientBoosting | Self::RandomForest | Self::ExtraTrees => Code {
                import: format!("from sklearn.ensemble import {}{kind}", self.title()),
                train: format!(
                    "model = {}{kind}(**params).fit(X, y, sample_weight=weight{})",
                    self.title(),
                    if_stopping(", X_val=X_valid, y_val=y_valid, sample_weight_val=weight_valid"),
                ),
                predict: predict_like_scikit_learn("X"),
            },
            Self::Own(function) => Code {
                import: format!("from {} import {}", function.module(), function.name()),
                train: format!(
                    "np.random.seed(0)\nmodel = {}(**params)\n\
                     model.fit(X.to_numpy(), {}, **({{}} if weight is None else {{\"sample_weight\": weight}}))",
                    function.name(),
                    if task == Task::Survival { SURVIVAL_LABELS } else { "y" },
                ),
                predict: predict_like_scikit_learn("X.to_numpy()"),
            },
        }
    }

    fn xgboost_code(&self, task: Task, params: &Params, cutoff: Option<u32>) -> Code {
        let is_aft = params.get("objective").is_some_and(|objective| objective.to_string() == "survival:aft");
        let matrix = |name: &str, part: &str, suffix: &str| {
            let (y, weight) = (format!("y{suffix}"), format!("weight{suffix}"));
            let targets = match task {
                // XGBoost weighs queries, not rows.
                Task::Ranking => format!("{y}, group=sizes(\"{part}\"), weight=query_weights(\"{part}\", {weight})"),
                _ if is_aft => format!(
                    "weight={weight},\n    label_lower_bound=abs({y}), label_upper_bound=np.where({y} > 0, {y}, np.inf)"
                ),
                _ => format!("{y}, weight={weight}"),
            };
            format!("{name} = xgboost.DMatrix(X{suffix}, {targets}, enable_categorical=True)\n")
        };
        let mut train = format!("rounds = params.pop(\"n_estimators\")\n{}", matrix("rows", "train", ""));
        train.extend(cutoff.map(|rows| format!("params[\"eval_metric\"] = \"ndcg@{rows}\"\n")));
        match self.name_of(Role::Patience).filter(|_| self.stops_early(params)) {
            None => train += "model = xgboost.train(params, rows, rounds)",
            Some(patience) => {
                train += &format!(
                    "{}stop = xgboost.callback.EarlyStopping(rounds=params.pop(\"{patience}\"), save_best=True)\n\
                     model = xgboost.train(params, rows, rounds, evals=[(valid, \"valid\")], callbacks=[stop], verbose_eval=False)",
                    matrix("valid", "valid", "_valid")
                );
            }
        }
        // AFT predicts a time, and a longer one is a lower risk.
        let (sign, margin) =
            (if is_aft { "-" } else { "" }, if task == Task::Survival { ", output_margin=True" } else { "" });
        let predict = format!("{sign}model.predict(xgboost.DMatrix(X, enable_categorical=True){margin}).astype(float)");
        Code { import: "import xgboost".to_owned(), train, predict }
    }
}
