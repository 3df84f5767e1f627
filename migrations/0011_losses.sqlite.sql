-- The view gains the objectives' losses, and the metrics of ranking and survival.
-- It avoids the operator ->>, with which a SQLite older than 3.38 could not open the file at all.
DROP VIEW study_results;
CREATE VIEW study_results AS
SELECT
    studies.name AS study,
    datasets.name AS dataset,
    study_repeats.repeat,
    study_runs.node,
    json_extract(study_runs.parameters, '$.learning_rate') AS learning_rate,
    json_extract(study_runs.parameters, '$.max_depth') AS max_depth,
    results.trees AS num_estimators,
    json_extract(study_runs.parameters, '$.num_leaves') AS num_leaves,
    study_runs.parameters,
    CASE json_type(scores, '$.train_auc') WHEN 'real' THEN json_extract(scores, '$.train_auc') END AS train_auc,
    CASE json_type(scores, '$.test_auc') WHEN 'real' THEN json_extract(scores, '$.test_auc') END AS test_auc,
    CASE json_type(scores, '$.half_a_auc') WHEN 'real' THEN json_extract(scores, '$.half_a_auc') END AS half_a_auc,
    CASE json_type(scores, '$.half_b_auc') WHEN 'real' THEN json_extract(scores, '$.half_b_auc') END AS half_b_auc,
    CASE json_type(scores, '$.train_brier') WHEN 'real' THEN json_extract(scores, '$.train_brier') END AS train_brier,
    CASE json_type(scores, '$.test_brier') WHEN 'real' THEN json_extract(scores, '$.test_brier') END AS test_brier,
    CASE json_type(scores, '$.half_a_brier') WHEN 'real' THEN json_extract(scores, '$.half_a_brier') END AS half_a_brier,
    CASE json_type(scores, '$.half_b_brier') WHEN 'real' THEN json_extract(scores, '$.half_b_brier') END AS half_b_brier,
    CASE json_type(scores, '$.train_logloss') WHEN 'real' THEN json_extract(scores, '$.train_logloss') END AS train_logloss,
    CASE json_type(scores, '$.test_logloss') WHEN 'real' THEN json_extract(scores, '$.test_logloss') END AS test_logloss,
    CASE json_type(scores, '$.half_a_logloss') WHEN 'real' THEN json_extract(scores, '$.half_a_logloss') END AS half_a_logloss,
    CASE json_type(scores, '$.half_b_logloss') WHEN 'real' THEN json_extract(scores, '$.half_b_logloss') END AS half_b_logloss,
    CASE json_type(scores, '$.train_average_precision') WHEN 'real' THEN json_extract(scores, '$.train_average_precision') END
        AS train_average_precision,
    CASE json_type(scores, '$.test_average_precision') WHEN 'real' THEN json_extract(scores, '$.test_average_precision') END
        AS test_average_precision,
    CASE json_type(scores, '$.half_a_average_precision') WHEN 'real' THEN json_extract(scores, '$.half_a_average_precision') END
        AS half_a_average_precision,
    CASE json_type(scores, '$.half_b_average_precision') WHEN 'real' THEN json_extract(scores, '$.half_b_average_precision') END
        AS half_b_average_precision,
    CASE json_type(scores, '$.train_accuracy') WHEN 'real' THEN json_extract(scores, '$.train_accuracy') END AS train_accuracy,
    CASE json_type(scores, '$.test_accuracy') WHEN 'real' THEN json_extract(scores, '$.test_accuracy') END AS test_accuracy,
    CASE json_type(scores, '$.half_a_accuracy') WHEN 'real' THEN json_extract(scores, '$.half_a_accuracy') END AS half_a_accuracy,
    CASE json_type(scores, '$.half_b_accuracy') WHEN 'real' THEN json_extract(scores, '$.half_b_accuracy') END AS half_b_accuracy,
    CASE json_type(scores, '$.train_rmse') WHEN 'real' THEN json_extract(scores, '$.train_rmse') END AS train_rmse,
    CASE json_type(scores, '$.test_rmse') WHEN 'real' THEN json_extract(scores, '$.test_rmse') END AS test_rmse,
    CASE json_type(scores, '$.half_a_rmse') WHEN 'real' THEN json_extract(scores, '$.half_a_rmse') END AS half_a_rmse,
    CASE json_type(scores, '$.half_b_rmse') WHEN 'real' THEN json_extract(scores, '$.half_b_rmse') END AS half_b_rmse,
    CASE json_type(scores, '$.train_mae') WHEN 'real' THEN json_extract(scores, '$.train_mae') END AS train_mae,
    CASE json_type(scores, '$.test_mae') WHEN 'real' THEN json_extract(scores, '$.test_mae') END AS test_mae,
    CASE json_type(scores, '$.half_a_mae') WHEN 'real' THEN json_extract(scores, '$.half_a_mae') END AS half_a_mae,
    CASE json_type(scores, '$.half_b_mae') WHEN 'real' THEN json_extract(scores, '$.half_b_mae') END AS half_b_mae,
    CASE json_type(scores, '$.train_r2') WHEN 'real' THEN json_extract(scores, '$.train_r2') END AS train_r2,
    CASE json_type(scores, '$.test_r2') WHEN 'real' THEN json_extract(scores, '$.test_r2') END AS test_r2,
    CASE json_type(scores, '$.half_a_r2') WHEN 'real' THEN json_extract(scores, '$.half_a_r2') END AS half_a_r2,
    CASE json_type(scores, '$.half_b_r2') WHEN 'real' THEN json_extract(scores, '$.half_b_r2') END AS half_b_r2,
    CASE json_type(scores, '$.train_pinball') WHEN 'real' THEN json_extract(scores, '$.train_pinball') END
        AS train_pinball,
    CASE json_type(scores, '$.test_pinball') WHEN 'real' THEN json_extract(scores, '$.test_pinball') END
        AS test_pinball,
    CASE json_type(scores, '$.half_a_pinball') WHEN 'real' THEN json_extract(scores, '$.half_a_pinball') END
        AS half_a_pinball,
    CASE json_type(scores, '$.half_b_pinball') WHEN 'real' THEN json_extract(scores, '$.half_b_pinball') END
        AS half_b_pinball,
    CASE json_type(scores, '$.train_poisson_deviance') WHEN 'real' THEN json_extract(scores, '$.train_poisson_deviance') END
        AS train_poisson_deviance,
    CASE json_type(scores, '$.test_poisson_deviance') WHEN 'real' THEN json_extract(scores, '$.test_poisson_deviance') END
        AS test_poisson_deviance,
    CASE json_type(scores, '$.half_a_poisson_deviance') WHEN 'real' THEN json_extract(scores, '$.half_a_poisson_deviance') END
        AS half_a_poisson_deviance,
    CASE json_type(scores, '$.half_b_poisson_deviance') WHEN 'real' THEN json_extract(scores, '$.half_b_poisson_deviance') END
        AS half_b_poisson_deviance,
    CASE json_type(scores, '$.train_gamma_deviance') WHEN 'real' THEN json_extract(scores, '$.train_gamma_deviance') END
        AS train_gamma_deviance,
    CASE json_type(scores, '$.test_gamma_deviance') WHEN 'real' THEN json_extract(scores, '$.test_gamma_deviance') END
        AS test_gamma_deviance,
    CASE json_type(scores, '$.half_a_gamma_deviance') WHEN 'real' THEN json_extract(scores, '$.half_a_gamma_deviance') END
        AS half_a_gamma_deviance,
    CASE json_type(scores, '$.half_b_gamma_deviance') WHEN 'real' THEN json_extract(scores, '$.half_b_gamma_deviance') END
        AS half_b_gamma_deviance,
    CASE json_type(scores, '$.train_tweedie_deviance') WHEN 'real' THEN json_extract(scores, '$.train_tweedie_deviance') END
        AS train_tweedie_deviance,
    CASE json_type(scores, '$.test_tweedie_deviance') WHEN 'real' THEN json_extract(scores, '$.test_tweedie_deviance') END
        AS test_tweedie_deviance,
    CASE json_type(scores, '$.half_a_tweedie_deviance') WHEN 'real' THEN json_extract(scores, '$.half_a_tweedie_deviance') END
        AS half_a_tweedie_deviance,
    CASE json_type(scores, '$.half_b_tweedie_deviance') WHEN 'real' THEN json_extract(scores, '$.half_b_tweedie_deviance') END
        AS half_b_tweedie_deviance,
    CASE json_type(scores, '$.train_mape') WHEN 'real' THEN json_extract(scores, '$.train_mape') END
        AS train_mape,
    CASE json_type(scores, '$.test_mape') WHEN 'real' THEN json_extract(scores, '$.test_mape') END
        AS test_mape,
    CASE json_type(scores, '$.half_a_mape') WHEN 'real' THEN json_extract(scores, '$.half_a_mape') END
        AS half_a_mape,
    CASE json_type(scores, '$.half_b_mape') WHEN 'real' THEN json_extract(scores, '$.half_b_mape') END
        AS half_b_mape,
    CASE json_type(scores, '$.train_huber') WHEN 'real' THEN json_extract(scores, '$.train_huber') END
        AS train_huber,
    CASE json_type(scores, '$.test_huber') WHEN 'real' THEN json_extract(scores, '$.test_huber') END
        AS test_huber,
    CASE json_type(scores, '$.half_a_huber') WHEN 'real' THEN json_extract(scores, '$.half_a_huber') END
        AS half_a_huber,
    CASE json_type(scores, '$.half_b_huber') WHEN 'real' THEN json_extract(scores, '$.half_b_huber') END
        AS half_b_huber,
    CASE json_type(scores, '$.train_fair') WHEN 'real' THEN json_extract(scores, '$.train_fair') END
        AS train_fair,
    CASE json_type(scores, '$.test_fair') WHEN 'real' THEN json_extract(scores, '$.test_fair') END
        AS test_fair,
    CASE json_type(scores, '$.half_a_fair') WHEN 'real' THEN json_extract(scores, '$.half_a_fair') END
        AS half_a_fair,
    CASE json_type(scores, '$.half_b_fair') WHEN 'real' THEN json_extract(scores, '$.half_b_fair') END
        AS half_b_fair,
    CASE json_type(scores, '$.train_ndcg') WHEN 'real' THEN json_extract(scores, '$.train_ndcg') END
        AS train_ndcg,
    CASE json_type(scores, '$.test_ndcg') WHEN 'real' THEN json_extract(scores, '$.test_ndcg') END
        AS test_ndcg,
    CASE json_type(scores, '$.half_a_ndcg') WHEN 'real' THEN json_extract(scores, '$.half_a_ndcg') END
        AS half_a_ndcg,
    CASE json_type(scores, '$.half_b_ndcg') WHEN 'real' THEN json_extract(scores, '$.half_b_ndcg') END
        AS half_b_ndcg,
    CASE json_type(scores, '$.train_map') WHEN 'real' THEN json_extract(scores, '$.train_map') END
        AS train_map,
    CASE json_type(scores, '$.test_map') WHEN 'real' THEN json_extract(scores, '$.test_map') END
        AS test_map,
    CASE json_type(scores, '$.half_a_map') WHEN 'real' THEN json_extract(scores, '$.half_a_map') END
        AS half_a_map,
    CASE json_type(scores, '$.half_b_map') WHEN 'real' THEN json_extract(scores, '$.half_b_map') END
        AS half_b_map,
    CASE json_type(scores, '$.train_concordance') WHEN 'real' THEN json_extract(scores, '$.train_concordance') END
        AS train_concordance,
    CASE json_type(scores, '$.test_concordance') WHEN 'real' THEN json_extract(scores, '$.test_concordance') END
        AS test_concordance,
    CASE json_type(scores, '$.half_a_concordance') WHEN 'real' THEN json_extract(scores, '$.half_a_concordance') END
        AS half_a_concordance,
    CASE json_type(scores, '$.half_b_concordance') WHEN 'real' THEN json_extract(scores, '$.half_b_concordance') END
        AS half_b_concordance
FROM studies
JOIN datasets ON datasets.study_id = studies.id
JOIN study_repeats ON study_repeats.study_id = studies.id AND study_repeats.dataset = datasets.dataset
JOIN study_runs ON study_runs.study_id = studies.id AND study_runs.dataset = datasets.dataset
-- CROSS fixes the order of the joins, so that each result is looked up by its whole key.
CROSS JOIN json_each(study_runs.trees) AS counts
CROSS JOIN results ON results.split = study_repeats.split AND results.lightgbm = studies.lightgbm
    AND results.run = study_runs.run AND results.trees = counts.value;
