"""The bootstrap as a matrix product against a loop over pandas rows, on one simulated study.

OPENBLAS_NUM_THREADS=1 python -m benchmarks.bootstrap_speed [--loop-resamples 2000]

Both give the interval of alpha_nominal from the same resamples of 100 scenarios and 900 answers. The matrix
product's time also covers drawing the resamples, every other figure of the question and the raters' jackknife.
"""

import argparse
from collections import Counter, defaultdict
from statistics import median
from time import process_time

import numpy as np
import pandas as pd

from analysis.stats import Answers, Estimate, question_figures
from analysis.stats.intervals.bootstrap import REPLICATES, weight_blocks
from benchmarks.interval_coverage import OPTIONS, Study, world_b

TARGET = 100


def by_matrix_product(study: Study, people: Answers, seed: int) -> Estimate:
    figures = question_figures(people, {}, scenario_of_item=study.scenario_of_item, option_count=OPTIONS, seed=seed)
    return next(figure.estimate for figure in figures if figure.metric == "alpha_nominal")


def by_loop(study: Study, resamples: int) -> list[float]:
    """With `itertuples`, the quickest way to loop over a frame's rows."""
    people = study.people
    frame = pd.DataFrame({"scenario": study.scenario_of_item[people.item], "item": people.item, "value": people.option})
    alphas = []
    for copies in np.hstack(list(weight_blocks(frame.scenario.nunique(), 0)))[:resamples].astype(int).tolist():
        units: dict[tuple[int, int], Counter[int]] = defaultdict(Counter)
        for row in frame.itertuples():
            for copy in range(copies[row.scenario]):
                units[row.item, copy][row.value] += 1
        alphas.append(alpha_of(list(units.values())))
    return alphas


def alpha_of(units: list[Counter[int]]) -> float:
    def mismatches(counts: Counter[int]) -> float:
        total = counts.total()
        return (total**2 - sum(count**2 for count in counts.values())) / (total - 1)

    pooled: Counter[int] = Counter()
    for unit in units:
        pooled.update(unit)
    return 1 - sum(map(mismatches, units)) / mismatches(pooled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--loop-resamples", type=int, default=REPLICATES, help="time fewer, and scale up")
    resamples = min(parser.parse_args().loop_resamples, REPLICATES)
    study = world_b(np.random.default_rng(2))

    times = []
    for seed in range(1, 10):  # a new seed each time, so that no resample comes from the cache
        start = process_time()
        by_matrix_product(study, study.people, seed)
        times.append(process_time() - start)
    start = process_time()
    alphas = by_loop(study, resamples)
    loop, matrix = (process_time() - start) * REPLICATES / resamples, median(times)

    estimate = by_matrix_product(study, Answers(study.people.item, study.people.option), seed=0)
    low, high = np.quantile(alphas, [0.025, 0.975])
    print(f"matrix product  {matrix:8.4f} s of CPU  interval {estimate.low:.6f} to {estimate.high:.6f}")
    print(f"loop over rows  {loop:8.4f} s of CPU  interval {low:.6f} to {high:.6f}, from {resamples:,} resamples")
    print(f"{loop / matrix:,.0f} times faster; the target is {TARGET}")
    if loop / matrix < TARGET:
        raise SystemExit("The target is missed.")


if __name__ == "__main__":
    main()
