-- The view gains the objectives' losses, and the metrics of ranking and survival.
-- Replacing it in place keeps what was granted on it.
CREATE OR REPLACE VIEW study_results AS
SELECT
    studies.name AS study,
    datasets.name AS dataset,
    study_repeats.repeat,
    study_runs.node,
    (study_runs.parameters::jsonb ->> 'learning_rate')::double precision AS learning_rate,
    (study_runs.parameters::jsonb ->> 'max_depth')::bigint AS max_depth,
    results.trees AS num_estimators,
    (study_runs.parameters::jsonb ->> 'num_leaves')::bigint AS num_leaves,
    study_runs.parameters::jsonb AS parameters,
    scores.*
FROM studies
JOIN datasets ON datasets.study_id = studies.id
JOIN study_repeats ON study_repeats.study_id = studies.id AND study_repeats.dataset = datasets.dataset
JOIN study_runs ON study_runs.study_id = studies.id AND study_runs.dataset = datasets.dataset
CROSS JOIN jsonb_array_elements_text(study_runs.trees::jsonb) AS counts (trees)
JOIN results ON results.split = study_repeats.split AND results.lightgbm = studies.lightgbm
    AND results.run = study_runs.run AND results.trees = counts.trees::bigint
-- The pattern finds the reasons, which are the only values in quotes.
CROSS JOIN json_to_record(regexp_replace(results.scores, ':"([^"\\]|\\.)*"', ':null', 'g')::json) AS scores (
    train_auc float8, test_auc float8,
    half_a_auc float8, half_b_auc float8,
    train_brier float8, test_brier float8,
    half_a_brier float8, half_b_brier float8,
    train_logloss float8, test_logloss float8,
    half_a_logloss float8, half_b_logloss float8,
    train_average_precision float8, test_average_precision float8,
    half_a_average_precision float8, half_b_average_precision float8,
    train_accuracy float8, test_accuracy float8,
    half_a_accuracy float8, half_b_accuracy float8,
    train_rmse float8, test_rmse float8,
    half_a_rmse float8, half_b_rmse float8,
    train_mae float8, test_mae float8,
    half_a_mae float8, half_b_mae float8,
    train_r2 float8, test_r2 float8,
    half_a_r2 float8, half_b_r2 float8,
    train_pinball float8, test_pinball float8,
    half_a_pinball float8, half_b_pinball float8,
    train_poisson_deviance float8, test_poisson_deviance float8,
    half_a_poisson_deviance float8, half_b_poisson_deviance float8,
    train_gamma_deviance float8, test_gamma_deviance float8,
    half_a_gamma_deviance float8, half_b_gamma_deviance float8,
    train_tweedie_deviance float8, test_tweedie_deviance float8,
    half_a_tweedie_deviance float8, half_b_tweedie_deviance float8,
    train_mape float8, test_mape float8,
    half_a_mape float8, half_b_mape float8,
    train_huber float8, test_huber float8,
    half_a_huber float8, half_b_huber float8,
    train_fair float8, test_fair float8,
    half_a_fair float8, half_b_fair float8,
    train_ndcg float8, test_ndcg float8,
    half_a_ndcg float8, half_b_ndcg float8,
    train_map float8, test_map float8,
    half_a_map float8, half_b_map float8,
    train_concordance float8, test_concordance float8,
    half_a_concordance float8, half_b_concordance float8
);
