"""Whether `plan` gives the power that it promises, and how often `diff` errs, in simulated studies.

OPENBLAS_NUM_THREADS=1 python -m benchmarks.decision_errors [--runs 300]
"""

import argparse
import os
from collections import Counter
from collections.abc import Callable
from functools import partial

import django
import numpy as np
from numpy.random import Generator

from analysis.stats import Answers
from analysis.stats.comparison.paired_runs import Change, Paired, distance_change, gap_change
from analysis.stats.power import Pilot, assumed_sigma, pilots, scenarios_needed
from benchmarks.interval_coverage import MODELS, OPTIONS, Study, draw_answers, world_a, world_b

MARGIN = 0.05
ITEMS = 600
# A model of world A, the metric and option on which it differs from people, and its true gap there.
GAPS = (
    ("shift", "share_gap", 0, 0.1125),
    ("sharp", "distance", None, 0.042),
    ("blind", "spread_gap", None, 0.15),
    ("sharp", "agreement_gap", None, 0.064),
)


def power(world: Callable[[Generator], Study], metric: str, option: int | None, *, runs: int) -> float:
    """Percent of runs in which the figure's interval excludes 0."""
    rng = np.random.default_rng(9)
    figures = (figure for _ in range(runs) for figure in world(rng).figures())
    estimates = [figure.estimate for figure in figures if (figure.metric, figure.option) == (metric, option)]
    return 100 * sum(e.low is not None and not e.low <= 0 <= e.high for e in estimates) / runs


def pilot_of(study: Study, metric: str, option: int | None) -> Pilot:
    found = pilots(metric, study.people, study.model, scenario_of_item=study.scenario_of_item, option_count=OPTIONS)
    return found[option]


def planned_power(
    model: str, metric: str, option: int | None, gap: float, *, from_pilot: bool, runs: int
) -> tuple[int, float]:
    """The items that a plan asks for, and the power that they have. The pilot is large, to test the method alone."""
    if from_pilot:
        sigma = pilot_of(world_a(np.random.default_rng(0), 3000, model), metric, option).sigma(3, 5)
    else:
        sigma = assumed_sigma(metric, 3, 5)
    items = scenarios_needed(sigma, gap)
    return items, power(partial(world_a, items=items, model=model), metric, option, runs=runs)


def planned_power_with_habits(*, runs: int) -> tuple[int, float]:
    """The same from a pilot in world B, where the sharp model's distance is read from a large study."""
    large = world_b(np.random.default_rng(0), 3000, 9000, model="sharp")
    gap = next(figure.estimate.value for figure in large.figures() if figure.metric == "distance")
    scenarios = scenarios_needed(pilot_of(large, "distance", None).sigma(3, 5), gap)
    world = partial(world_b, scenarios=scenarios, raters=3 * scenarios, model="sharp")
    return 3 * scenarios, power(world, "distance", None, runs=runs)


def change_in_distance(rng: Generator, worsening: float) -> Change:
    """The new run blends the perfect model with the blind one, whose distance is 0.15."""
    chances, blend = rng.dirichlet(np.ones(OPTIONS), size=ITEMS), (worsening / 0.15) ** 0.5
    after = (1 - blend) * chances + blend * MODELS["blind"](chances)
    return distance_change([paired(rng, chances, chances, after)], np.arange(ITEMS))


def change_in_gap(rng: Generator, gap_before: float, gap_after: float) -> Change:
    yes = rng.uniform(0.2, 0.8, ITEMS)
    chances = (np.column_stack([1 - yes - gap, yes + gap]) for gap in (0, gap_before, gap_after))
    return gap_change([paired(rng, *chances)], np.arange(ITEMS), option=1)


def paired(rng: Generator, people: np.ndarray, before: np.ndarray, after: np.ndarray) -> Paired:
    rated = draw_answers(rng, people, 3)
    raters = np.concatenate([rng.permutation(ITEMS) for _ in range(3)])
    runs = (draw_answers(rng, chances, 5) for chances in (before, after))
    return Paired(Answers(rated.item, rated.option, raters), *runs, option_count=people.shape[1])


CHANGES = {
    "distance, no change": partial(change_in_distance, worsening=0),
    "distance, worse by the margin": partial(change_in_distance, worsening=MARGIN),
    "distance, worse by 0.15": partial(change_in_distance, worsening=0.15),
    "gap 0, no change": partial(change_in_gap, gap_before=0, gap_after=0),
    "gap 0.10, no change": partial(change_in_gap, gap_before=0.1, gap_after=0.1),
    "gap 0 to 0.05": partial(change_in_gap, gap_before=0, gap_after=MARGIN),
    "gap 0.10 to −0.15": partial(change_in_gap, gap_before=0.1, gap_after=-0.15),
    "gap 0 to −0.15": partial(change_in_gap, gap_before=0, gap_after=-0.15),
}


def verdicts(change: Callable[[Generator], Change], *, runs: int) -> dict[str, float]:
    from analysis.planning.diff import assess_change  # after Django's set-up

    rng = np.random.default_rng(10)
    counts = Counter(assess_change("", change(rng), MARGIN).verdict.text for _ in range(runs))
    return {verdict: 100 * counts[verdict] / runs for verdict in ("pass", "inconclusive", "worse")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    runs = parser.parse_args().runs
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "bystander.settings")
    django.setup()

    print("| Gap | Items, assumed | Power, % | Items, from a pilot | Power, % |\n|---|--:|--:|--:|--:|")
    for model, metric, option, gap in GAPS:
        plans = (planned_power(model, metric, option, gap, from_pilot=pilot, runs=runs) for pilot in (False, True))
        print(f"| `{metric}` {gap:g} |", " | ".join(f"{items} | {percent:.0f}" for items, percent in plans), "|")
    print("| `distance`, world B | | | {} | {:.0f} |".format(*planned_power_with_habits(runs=runs)))
    print("\n| True change | Pass, % | Inconclusive, % | Worse, % |\n|---|--:|--:|--:|")
    for name, change in CHANGES.items():
        print(f"| {name} |", " | ".join(f"{percent:.1f}" for percent in verdicts(change, runs=runs).values()), "|")


if __name__ == "__main__":
    main()
