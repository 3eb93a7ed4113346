"""How often a judge's intervals hold the truth, and how often its verdict and `diff` err, in simulated studies.

python -m benchmarks.judge_errors [--runs 1000]

References are drawn from SHARES. A judge copies the reference with some chance, and otherwise draws from SHARES.
"""

import argparse
import os
from collections import Counter

import django
import numpy as np
from numpy.random import Generator

from analysis.stats import Answers
from analysis.stats.comparison.accuracy import accuracy_figures
from analysis.stats.comparison.paired_runs import MarkedPair, accuracy_change
from analysis.stats.comparison.references import Marked, References
from analysis.stats.intervals.from_scores import Resampler

SHARES = np.array([0.5, 0.3, 0.2])
BY_CHANCE = float(SHARES @ SHARES)
SIZES = (50, 200, 1_000)
SKILL, MARGIN = 0.7, 0.05


def accuracy_at(skill: float) -> float:
    return skill + (1 - skill) * BY_CHANCE


def skill_for(accuracy: float) -> float:
    return (accuracy - BY_CHANCE) / (1 - BY_CHANCE)


TRUTH = {
    ("accuracy", ()): accuracy_at(SKILL),
    ("balanced_accuracy", ()): SKILL + (1 - SKILL) / len(SHARES),
    ("cohen_kappa", ()): SKILL,
    ("weighted_kappa", ()): SKILL,
    ("option_precision", (1,)): SKILL + (1 - SKILL) * SHARES[1],
    ("option_recall", (1,)): SKILL + (1 - SKILL) * SHARES[1],
}


def judges(rng: Generator, items: int, *skills: float) -> list[Marked]:
    """Judges of one new set of references, who err independently."""
    item, labels = np.arange(items), rng.choice(len(SHARES), items, p=SHARES)
    references = References.of(Answers(item, labels), {}, items, len(SHARES))
    guesses = rng.choice(len(SHARES), (len(skills), items), p=SHARES)
    answers = np.where(rng.random(guesses.shape) < np.array(skills)[:, None], labels, guesses)
    return [Marked.of(Answers(item, own), references) for own in answers]


def percents(items: int, runs: int) -> dict[str, float]:
    from analysis.planning.diff import assess_change  # after Django's set-up

    rng, resampler, values = np.random.default_rng(11), Resampler(np.arange(items)), np.arange(3.0)
    counts: Counter[str] = Counter()
    for _ in range(runs):
        skills = (SKILL, SKILL, skill_for(accuracy_at(SKILL) - MARGIN), skill_for(SHARES.max()))
        judge, equal, worse, useless = judges(rng, items, *skills)
        found = {one[:2]: one.estimate for one in accuracy_figures(judge, resampler, option_count=3, values=values)}
        for address, truth in TRUTH.items():
            low, high = found[address].low, found[address].high
            counts[f"The interval of `{address[0]}` holds the truth"] += low is not None and low <= truth <= high
        figures = accuracy_figures(useless, resampler, option_count=3)
        gain = next(figure.estimate for figure in figures if figure.metric == "accuracy_gain")
        counts["A judge at the score to beat is called better"] += (gain.low or 0) > 0
        for name, run in {"as good": equal, "worse by the margin": worse}.items():
            verdict = assess_change("", accuracy_change([MarkedPair(judge, run)], resampler), MARGIN).verdict
            counts[f"`diff` passes a judge that is {name}"] += verdict.text == "pass"
    return {name: 100 * count / runs for name, count in counts.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1_000)
    runs = parser.parse_args().runs
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "bystander.settings")
    django.setup()

    by_size = [percents(items, runs) for items in SIZES]
    print("| Studies in which, % |", " | ".join(f"{items:,} items" for items in SIZES), "|\n|---|--:|--:|--:|")
    for name in by_size[0]:
        print(f"| {name} |", " | ".join(f"{own[name]:.1f}" for own in by_size), "|")


if __name__ == "__main__":
    main()
