import numpy as np
import pandas as pd
import pytest
from scipy import stats

import coppice


def test_a_table_of_scores_gives_scipys_tests(tmp_path):
    random = np.random.default_rng(0)
    scores = random.uniform(0.6, 0.8, size=(20, 1)) + random.normal([0.03, 0.01, 0.0], 0.02, size=(20, 3))
    table = pd.DataFrame(scores, index=[f"d{row}" for row in range(20)], columns=["007", "NA", "plain"])
    with pytest.raises(coppice.InputError, match="--better"):
        coppice.compare(table, out=tmp_path)
    found = coppice.compare(table, out=tmp_path, better="higher")
    assert found.verdict.startswith("007 is better than")
    assert found.ranks.friedman_p[0] == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)
    assert len(found.pairs) == 3
    for pair in found.pairs.itertuples():
        assert pair.p == pytest.approx(stats.wilcoxon(table[pair.method], table[pair.against]).pvalue)


def test_a_study_ties_with_itself(study, tmp_path):
    found = coppice.compare({"one": study, "other": study.folder}, out=tmp_path, fits=3)
    assert found.verdict == "With 3 fits each, one has the same AUC as other on every dataset."
    assert set(found.pairs.verdict) == {"same"}
    assert "one against other" in found.report.path.read_text()
