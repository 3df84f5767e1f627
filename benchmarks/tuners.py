"""The ways of choosing LightGBM's settings that Coppice's advice is compared with. Each uses one core."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import flaml.default
import lightgbm
import numpy as np
import optuna
import pandas as pd
from scoring import Rows, loss
from sklearn.model_selection import train_test_split

TRIALS = 30


@dataclass
class Problem:
    task: str
    train: Rows
    test: Rows

    def params(self, **settings: Any) -> dict[str, Any]:
        classes = {"num_class": int(self.train.y.max()) + 1} if self.task == "multiclass" else {}
        return {
            "objective": self.task,
            "num_threads": 1,
            "verbosity": -1,
            "force_row_wise": True,
            **classes,
            **settings,
        }

    def fit_and_predict(self, **settings: Any) -> Any:
        booster = lightgbm.train(self.params(**settings), lightgbm.Dataset(self.train.x, self.train.y))
        return booster.predict(self.test.x, num_threads=1)

    def stopped_early(self, most: int, patience: int, **settings: Any) -> tuple[lightgbm.Booster, Rows]:
        """Trains on four fifths of the rows, and also gives the fifth that it stopped on."""
        strata = self.train.y if self.task != "regression" and np.bincount(self.train.y.astype(int)).min() > 1 else None
        x, held_x, y, held_y = train_test_split(
            self.train.x, self.train.y, test_size=0.2, random_state=1, stratify=strata
        )
        params = self.params(num_iterations=most, early_stopping_round=patience, **settings)
        train = lightgbm.Dataset(x, y)
        return lightgbm.train(params, train, valid_sets=[train.create_valid(held_x, held_y)]), Rows(held_x, held_y)


def defaults(problem: Problem) -> Any:
    return problem.fit_and_predict()


def flaml_zero_shot(problem: Problem) -> Any:
    train, test = pd.DataFrame(problem.train.x).add_prefix("x"), pd.DataFrame(problem.test.x).add_prefix("x")
    if problem.task == "regression":
        return flaml.default.LGBMRegressor(n_jobs=1, verbose=-1).fit(train, problem.train.y).predict(test)
    model = flaml.default.LGBMClassifier(n_jobs=1, verbose=-1).fit(train, problem.train.y.astype(int))
    return model.predict_proba(test)[:, 1] if problem.task == "binary" else model.predict_proba(test)


def lgbm_td(problem: Problem) -> Any:
    """The tuned defaults of Holzmueller, Grinsztajn and Steinwart, *Better by Default*."""
    rate, leaves, rows, bag = (0.05, 100, 3, 0.7) if problem.task == "regression" else (0.04, 50, 40, 0.75)
    booster, _ = problem.stopped_early(
        1000, 300, learning_rate=rate, num_leaves=leaves, min_data_in_leaf=rows, bagging_fraction=bag, bagging_freq=1
    )
    return booster.predict(problem.test.x, num_threads=1)


def optuna_search(problem: Problem) -> Any:
    """TPE over TabArena's ranges, each trial stopped early on a holdout, and then one fit on all rows."""

    def judge(trial: optuna.Trial) -> float:
        booster, held = problem.stopped_early(
            3000,
            50,
            bagging_freq=1,
            learning_rate=trial.suggest_float("learning_rate", 0.005, 0.1, log=True),
            num_leaves=trial.suggest_int("num_leaves", 2, 200, log=True),
            min_data_in_leaf=trial.suggest_int("min_data_in_leaf", 1, 64, log=True),
            feature_fraction=trial.suggest_float("feature_fraction", 0.4, 1.0),
            bagging_fraction=trial.suggest_float("bagging_fraction", 0.7, 1.0),
            extra_trees=trial.suggest_categorical("extra_trees", [False, True]),
            lambda_l1=trial.suggest_float("lambda_l1", 1e-4, 1.0),
            lambda_l2=trial.suggest_float("lambda_l2", 1e-4, 2.0),
        )
        trial.set_user_attr("trees", booster.best_iteration)
        return loss(problem.task, held.y, booster.predict(held.x, num_threads=1))

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=1))
    study.optimize(judge, TRIALS, catch=lightgbm.basic.LightGBMError)
    best = study.best_trial
    return problem.fit_and_predict(num_iterations=best.user_attrs["trees"], bagging_freq=1, **best.params)


PEERS: dict[str, Callable[[Problem], Any]] = {
    "defaults": defaults,
    "FLAML zero-shot": flaml_zero_shot,
    "LGBM-TD": lgbm_td,
    "Optuna": optuna_search,
}

optuna.logging.set_verbosity(optuna.logging.WARNING)
