"""Runs every analysis on a dataset."""

from collections.abc import Callable
from functools import partial

from analysis.analyses.agreement import agreement_figures
from analysis.analyses.classification import classification_figures
from analysis.analyses.correlations import correlation_figures
from analysis.analyses.curves import curve_figures
from analysis.analyses.kinds.figures import kind_figures
from analysis.analyses.likeness import likeness_figures
from analysis.analyses.shares import further_share_figures, split_figures
from analysis.analyses.strengths import strength_figures
from analysis.analyses.variables import VariableTask
from analysis.data.dataset import Dataset
from analysis.experiments.effects import effect_figures
from analysis.judges.accuracy import accuracy_results
from analysis.judges.pairs import pair_results
from analysis.polls.gaps import poll_figures
from analysis.results.parallel import share_out
from analysis.results.table import Address, Results, result_rows

__all__ = ["Address", "Results", "compute_results", "result_rows"]

# Called with the steps done, the steps in all, and what comes next.
Progress = Callable[[int, int, str], None]

ANALYSES = (
    further_share_figures,
    likeness_figures,
    split_figures,
    classification_figures,
    curve_figures,
    strength_figures,
    correlation_figures,
    agreement_figures,
    accuracy_results,
    pair_results,
    effect_figures,
    poll_figures,
    kind_figures,
)
WORTH_A_PROCESS = 150_000  # variables × sources × items


def no_progress(done: int, total: int, note: str) -> None:
    pass


def compute_results(
    dataset: Dataset,
    alt_test_epsilon: float | None = None,
    progress: Progress = no_progress,
    *,
    uses_second_core: bool = False,
    meanwhile: Callable[[], object] = lambda: None,
) -> Results:
    """Work out every figure. Where two analyses give the same address, the earlier one's estimate is kept.

    `alt_test_epsilon` stands in for the study file's. `meanwhile` runs while a second core has work.
    """
    if alt_test_epsilon is None:
        alt_test_epsilon = dataset.questionnaire.scoring.alt_test_epsilon
    variables = [VariableTask.of(dataset, variable, alt_test_epsilon) for variable in dataset.variables]
    analyses = [partial(analyse, dataset) for analyse in ANALYSES]
    is_long = len(variables) * len(dataset.sources) * len(dataset.item_keys) >= WORTH_A_PROCESS
    parts: dict[int, Results] = {}
    for position, part in share_out(variables, analyses, meanwhile, may_spawn=uses_second_core and is_long):
        parts[position] = part
        # The variables together count for 1, and so do the analyses.
        done = sum(1 / len(variables) if one < len(variables) else 1 / len(analyses) for one in parts)
        progress(round(45 * done), 100, "Working out the figures")
    results: Results = {}
    for position in sorted(parts):
        for address, estimate in parts[position].items():
            results.setdefault(address, estimate)
    return results
