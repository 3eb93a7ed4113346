"""Statistics that compare people's and models' answers: pure functions on NumPy arrays.

Start at `question_figures`. To add a metric, write a `Statistic` and list it in `figures.py`.
"""

from .answers import Answers
from .estimation import AMPLE_SCENARIOS, MIN_SCENARIOS
from .figures import question_figures
from .firth import LogisticFit, firth_logistic
from .multiplicity import benjamini_hochberg, holm
from .results import HUMAN, Estimate, Figure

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
