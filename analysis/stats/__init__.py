"""Statistics that compare people's and models' answers: pure functions on NumPy arrays.

Start at `question_figures`. To add a metric, write a `Statistic`, as `agreement/kappa.py` does, and list it in
`figures.py`. `intervals` gives every figure its interval.
"""

from analysis.stats.answers import Answers
from analysis.stats.figures import question_figures
from analysis.stats.firth import LogisticFit, firth_logistic
from analysis.stats.intervals.to_estimates import AMPLE_SCENARIOS, MIN_SCENARIOS
from analysis.stats.multiplicity import benjamini_hochberg, holm
from analysis.stats.results import HUMAN, Estimate, Figure

__all__ = [
    "AMPLE_SCENARIOS",
    "HUMAN",
    "MIN_SCENARIOS",
    "Answers",
    "Estimate",
    "Figure",
    "LogisticFit",
    "benjamini_hochberg",
    "firth_logistic",
    "holm",
    "question_figures",
]
