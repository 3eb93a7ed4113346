"""What may be said of a judge, from its accuracy and the score to beat."""

from dataclasses import dataclass
from enum import Enum, auto

from analysis.analyses.likeness import OVERALL
from analysis.results.table import Address, Results
from analysis.stats import Estimate

SMALL_GAIN = 0.05  # a larger one that could be chance is called unclear, and not none


class JudgeVerdict(Enum):
    ALWAYS_WRONG = auto()
    WORSE = auto()  # than always giving the commonest reference
    NO_BETTER = auto()
    UNCLEAR = auto()
    BETTER = auto()


@dataclass(frozen=True)
class Scorecard:
    """One model's accuracy over all that is scored."""

    source: str
    accuracy: Estimate
    to_beat: Estimate
    gain: Estimate

    @classmethod
    def of(cls, results: Results, source: str) -> "Scorecard | None":
        """None for a model that answered no item with a reference."""
        metrics = ("mean_accuracy", "mean_majority_accuracy", "mean_accuracy_gain")
        figures = [results.get(Address(metric, OVERALL, "", source), Estimate(None)) for metric in metrics]
        return None if figures[0].value is None else cls(source, *figures)

    @property
    def score(self) -> float:
        return self.accuracy.value or 0

    @property
    def verdict(self) -> JudgeVerdict:
        gain = self.gain
        if self.score == 0:
            return JudgeVerdict.ALWAYS_WRONG
        if gain.low is not None and gain.low > 0:
            return JudgeVerdict.BETTER
        if gain.high is not None and gain.high < 0:
            return JudgeVerdict.WORSE
        return JudgeVerdict.UNCLEAR if (gain.value or 0) > SMALL_GAIN else JudgeVerdict.NO_BETTER
