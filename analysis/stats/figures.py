"""Every figure for one question."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from .alpha import alpha_interval, alpha_nominal, alpha_ordinal
from .alt_test import alt_test_figures
from .answers import Answers, Integers, tally_answers
from .arrays import Floats
from .calibration import calibration
from .consensus import consensus_agreement
from .estimation import estimate_figures
from .icc import intraclass_correlation
from .kappa import pairwise_agreement
from .likeness import likeness
from .pooled import distribution, divergence, share_gap
from .ppi import prediction_powered
from .results import HUMAN, Figure
from .statistic import Statistic


def question_figures(
    people: Answers,
    models: Mapping[str, Answers],
    *,
    scenario_of_item: Integers,
    option_count: int,
    scale_values: Sequence[float] | None = None,
    alt_test_epsilon: float | None = None,
    seed: int = 0,
    with_calibration: bool = False,
    ppi_models: Collection[str] = (),
) -> list[Figure]:
    """Describe each source's answers to one question, and compare each model with people.

    `scale_values` adds the metrics that need a scale, and `alt_test_epsilon` the alternative annotator test.
    `ppi_models` get prediction-powered estimates of people's shares.
    A cohort of people may stand among `models`: give its answers a `rater`, and its raters widen the intervals too.
    An empty source gives the same figures, undefined. Arguments that contradict each other raise ValueError.
    """
    values = None if scale_values is None else np.array(scale_values, dtype=np.float64)
    if option_count < 1:
        raise ValueError("a question needs at least one option")
    if values is not None and (values.shape != (option_count,) or not np.isfinite(values).all()):
        raise ValueError("scale_values must hold one finite number for each option")
    if alt_test_epsilon is not None and not 0 <= alt_test_epsilon <= 1:
        raise ValueError("alt_test_epsilon must be from 0 to 1")
    if HUMAN in models:
        raise ValueError(f"a model cannot be labelled {HUMAN!r}")

    tally = tally_answers(people, models, scenario_of_item=scenario_of_item, option_count=option_count)
    statistics = _of_people(tally.people, values)
    for label, model in tally.models.items():
        statistics += _of_model(label, tally.people, model)
        if with_calibration and label not in tally.cohort_answers:
            statistics.append(calibration(label, tally.people, model, tally.scenario_of_item))
        if label in ppi_models:
            statistics += prediction_powered(label, tally.people, model, tally.scenario_of_item, values)
    figures = list(estimate_figures(statistics, tally, seed))
    if alt_test_epsilon is not None:
        for label in models:
            figures += alt_test_figures(label, tally, values, alt_test_epsilon)
    return figures


def _of_people(people: Floats, values: Floats | None) -> list[Statistic]:
    statistics = [distribution(HUMAN, people), alpha_nominal(people), pairwise_agreement(people)]
    if values is not None:
        statistics += [alpha_ordinal(people), alpha_interval(people, values), intraclass_correlation(people, values)]
    return statistics


def _of_model(label: str, people: Floats, model: Floats) -> list[Statistic]:
    comparisons = (divergence, share_gap, likeness, consensus_agreement)
    return [distribution(label, model), *(compare(label, people, model) for compare in comparisons)]
