//! The Python that trains a configuration as a study did.

use crate::{Learner, Task};

/// A learner's own lines of a script that has `params`, `X`, `y` and `weight`.
pub struct Code {
    pub import: String,
    /// It assigns to `model`. To stop early, it also reads `X_valid`, `y_valid` and `weight_valid`.
    pub train: String,
    /// For `X`: the probabilities of the positive class or of every class, or values.
    pub predict: String,
}

impl Learner {
    pub fn code(&self, task: Task, stops_early: bool) -> Code {
        let if_stopping = |code: &'static str| if stops_early { code } else { "" };
        let kind = if task == Task::Regression { "Regressor" } else { "Classifier" };
        let predict_like_scikit_learn = |rows: &str| match task {
            Task::Binary => format!("model.predict_proba({rows})[:, 1]"),
            Task::Multiclass => format!("model.predict_proba({rows})"),
            Task::Regression => format!("model.predict({rows})"),
        };
        match self {
            Self::Lightgbm => Code {
                import: "import lightgbm".to_owned(),
                train: format!(
                    "{}model = lightgbm.train(params, lightgbm.Dataset(X, y, weight=weight){})",
                    if_stopping("valid = lightgbm.Dataset(X_valid, y_valid, weight=weight_valid)\n"),
                    if_stopping(", valid_sets=[valid]"),
                ),
                predict: "model.predict(X)".to_owned(),
            },
            Self::Xgboost => Code {
                import: "import xgboost".to_owned(),
                train: format!(
                    "rounds = params.pop(\"n_estimators\")\n\
                     rows = xgboost.DMatrix(X, y, weight=weight, enable_categorical=True)\n\
                     {}model = xgboost.train(params, rows, rounds{})",
                    if_stopping(
                        "valid = xgboost.DMatrix(X_valid, y_valid, weight=weight_valid, enable_categorical=True)\n\
                         stop = xgboost.callback.EarlyStopping(rounds=params.pop(\"early_stopping_rounds\"), save_best=True)\n"
                    ),
                    if_stopping(", evals=[(valid, \"valid\")], callbacks=[stop], verbose_eval=False"),
                ),
                predict: "model.predict(xgboost.DMatrix(X, enable_categorical=True)).astype(float)".to_owned(),
            },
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
                import: format!("import numpy\nfrom {} import {}", function.module(), function.name()),
                train: format!(
                    "numpy.random.seed(0)\nmodel = {}(**params)\n\
                     model.fit(X.to_numpy(), y, **({{}} if weight is None else {{\"sample_weight\": weight}}))",
                    function.name()
                ),
                predict: predict_like_scikit_learn("X.to_numpy()"),
            },
        }
    }
}
