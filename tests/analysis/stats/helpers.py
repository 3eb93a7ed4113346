import numpy as np
import pytest

from analysis.stats import HUMAN, Answers, question_figures
from analysis.stats.answers import tally_answers
from analysis.stats.intervals.from_counts import estimate_figures

MODEL = "model"


def rated(*items):
    """Answers from one tuple of options (numbered from 1) per item. Position is the rater; None is a blank."""
    rows = [
        (item, option - 1, rater)
        for item, options in enumerate(items)
        for rater, option in enumerate(options)
        if option is not None
    ]
    return Answers(*np.array(rows, dtype=int).reshape(-1, 3).T)


def counted(*items):
    """Answers from one tuple of option counts per item."""
    return rated(*(np.repeat(np.arange(len(counts)) + 1, counts) for counts in items))


def random_answers(rng, *, items, per_item, options, raters=None):
    """Each item gets from `per_item[0]` to `per_item[1]` answers, by different raters if there are any."""
    sizes = rng.integers(per_item[0], per_item[1] + 1, size=items)
    item = np.arange(items).repeat(sizes)
    if raters is None:
        return Answers(item, rng.integers(options, size=len(item)))
    rater = np.concatenate([rng.choice(raters, size, replace=False) for size in sizes])
    follows_habit = rng.random(len(item)) < 0.6
    return Answers(item, np.where(follows_habit, rater % options, rng.integers(options, size=len(item))), rater)


def select(answers, rows):
    return Answers(answers.item[rows], answers.option[rows], None if answers.rater is None else answers.rater[rows])


def estimates(people, model=None, *, options, scale=False, scenarios=None, **settings):
    """Estimates keyed by (metric, source), or by (metric, source, option) where there is one per option."""
    models = {} if model is None else {MODEL: model}
    scenarios = _scenarios(scenarios, people, *models.values())
    if scale:
        settings["scale_values"] = range(1, options + 1)
    return _keyed(question_figures(people, models, scenario_of_item=scenarios, option_count=options, **settings))


def figures_of(build, people, model, *, options, scenarios=None):
    """Estimates of the statistics that `build` makes from a tally, keyed as above."""
    scenarios = _scenarios(scenarios, people, model)
    tally = tally_answers(people, {MODEL: model}, scenario_of_item=scenarios, option_count=options)
    return _keyed(estimate_figures(build(tally), tally, 0))


def _scenarios(given, *sources):
    return np.arange(max(answers.item.max(initial=0) for answers in sources) + 1) if given is None else np.array(given)


def _keyed(figures):
    return {(f.metric, f.source) + (() if f.option is None else (f.option,)): f.estimate for f in figures}


def assert_values(found, source=HUMAN, *, within=1e-6, **expected):
    assert {metric: found[metric, source].value for metric in expected} == pytest.approx(expected, abs=within)


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for key, estimate in found.items():
        assert vars(estimate) == pytest.approx(vars(expected[key]), abs=1e-9), key
