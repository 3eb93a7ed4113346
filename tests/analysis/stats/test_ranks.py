import numpy as np
import pytest
from scipy import stats

from analysis.stats.ranks import mid_ranks, signed_rank_test


@pytest.mark.parametrize("size", [2, 7, 14, 36, 50, 51, 200])
@pytest.mark.parametrize("decimals", [0, 1, 9], ids=["zeros", "ties", "distinct"])
def test_ranks_and_the_signed_rank_test_are_scipys(size, decimals):
    differences = np.random.default_rng(size).normal(0.3, 2, size).round(decimals)
    differences[0] = 1

    expected = stats.wilcoxon(differences, alternative="greater")

    assert mid_ranks(differences).tolist() == stats.rankdata(differences).tolist()
    assert signed_rank_test(differences) == pytest.approx((expected.statistic, expected.pvalue), rel=1e-10)
