"""How often the report flags a model on a number, a ranking and own options, and how often intervals hold the truth.

OPENBLAS_NUM_THREADS=1 python -m benchmarks.kinds_of_answer [--runs 1000] [--worlds number ranking]

Every study is simulated, and goes through the analyses and the claims that a report is made from.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from numpy.random import Generator

from analysis.analyses.kinds.numbers import spread_figures
from analysis.analyses.kinds.ordered import ordered_figures
from analysis.analyses.likeness import LIKENESS, likeness_figures
from analysis.analyses.shares import share_figures
from analysis.claims.findings import Findings
from analysis.data.dataset import Dataset
from analysis.data.quantities import Quantities
from analysis.results.table import Results
from analysis.stats import Estimate
from analysis.stats.agreement.cronbach import cronbach_alpha
from analysis.stats.arrays import Floats
from annotation.files.study_file.items import ItemRow
from annotation.questions.variables import Answers
from annotation.respondents.ratings import Rating
from annotation.spec import Questionnaire

ITEMS, RATINGS, SAMPLES, ITEMS_PER_RATER = 120, 3, 5, 6
LEAN, NOISE = 0.5, 0.8  # SDs, beside an item's 1
RANKED = ["a", "b", "c", "d"]
MOST_OPTIONS = 7
OF_THE_MODEL = ("mean_gap", "mean_distance", "mean_spread_gap", "mean_ordered_distance", "mean_ordered_spread_gap")


@dataclass(frozen=True)
class Kind:
    """A question, and how hidden values answer it. Each is the item's, plus a rater's lean, plus noise."""

    question: dict[str, Any]
    width: int  # how many hidden values an answer takes
    answer: Callable[[Floats, int], Answers]  # from those, and the item's number


def slider(hidden: Floats, item: int) -> Answers:
    return {"q": str(int(np.clip(round(50 + 18 * hidden[0]), 0, 100)))}


def amount(hidden: Floats, item: int) -> Answers:
    """Most answers are small, and a few are very large."""
    return {"q": str(min(round(50 * np.exp(hidden[0])), 5_000))}


def ranking(hidden: Floats, item: int) -> Answers:
    return {f"q.{RANKED[option]}": str(rank) for rank, option in enumerate(np.argsort(-hidden).tolist(), start=1)}


def own_options(item: int) -> list[str]:
    return [f"{item}-{option}" for option in range(2 + item % (MOST_OPTIONS - 1))]


def own_choice(hidden: Floats, item: int) -> Answers:
    options = own_options(item)
    return {"q": options[int(hidden[: len(options)].argmax())]}


def own_point(hidden: Floats, item: int) -> Answers:
    options = own_options(item)
    return {"q": options[int(np.clip((hidden[0] + 2) / 4 * len(options), 0, len(options) - 1))]}


KINDS = {
    "number": Kind({"type": "number", "min": 0, "max": 100}, 1, slider),
    "skewed number": Kind({"type": "number", "min": 0, "max": 5_000}, 1, amount),
    "ranking": Kind({"type": "ranking", "options": RANKED}, len(RANKED), ranking),
    "own options": Kind({"type": "choice", "options_from": "options"}, MOST_OPTIONS, own_choice),
    "own scale": Kind({"type": "scale", "options_from": "options"}, 1, own_point),
}


def simulated_study(rng: Generator, kind: Kind, *, items: int = ITEMS, shift: float = 0, spread: float = 1) -> Dataset:
    """Each of the model's samples is a new rater's, with `shift` on its first hidden value and its `spread` scaled."""
    of_items = rng.normal(size=(items, kind.width))
    ratings = []
    for turn in range(RATINGS):
        rater_of_item = rng.permutation(items) // ITEMS_PER_RATER
        leans = rng.normal(0, LEAN, (items, kind.width))[rater_of_item]
        for item, hidden in enumerate(of_items + leans + rng.normal(0, NOISE, of_items.shape)):
            ratings.append(
                Rating(f"r{turn}-{rater_of_item[item]}", "human", str(item), "", 0, kind.answer(hidden, item))
            )
    for sample in range(SAMPLES):
        drawn = of_items + rng.normal(0, spread * np.hypot(LEAN, NOISE), of_items.shape)
        drawn[:, 0] += shift
        for item, hidden in enumerate(drawn):
            ratings.append(Rating("model", "model", str(item), "", sample, kind.answer(hidden, item)))
    rows = [ItemRow(str(item), "?", "", {"options": "|".join(own_options(item))}) for item in range(items)]
    questionnaire = Questionnaire.model_validate({"questions": [{"key": "q", "text": "?", **kind.question}]})
    return Dataset(questionnaire, ratings, items=rows)


def leading_figures(dataset: Dataset) -> Results:
    """Every figure on which a claim can rest."""
    figures = share_figures(dataset, Quantities(dataset).headline)
    return figures | likeness_figures(dataset, [LIKENESS]) | ordered_figures(dataset)


def is_flagged(dataset: Dataset, figures: Results) -> bool:
    """Whether any gap is called clear, however small."""
    return bool(Findings(dataset, figures).clear_results())


def flagged(kind: Kind, *, runs: int, **gap: float) -> float:
    rng = np.random.default_rng(2)
    studies = (simulated_study(rng, kind, **gap) for _ in range(runs))
    return 100 * fmean(is_flagged(dataset, leading_figures(dataset)) for dataset in studies)


def peoples_figures(dataset: Dataset) -> dict[str, Estimate]:
    if not dataset.number_questions:
        return {}
    figures = spread_figures(dataset, dataset.people, "q") | share_figures(dataset)
    return {address.metric: figures[address] for address in figures if address.source == dataset.people.name}


def perfect_model(kind: Kind, *, runs: int) -> Iterator[tuple[str, float]]:
    """The percent of studies that flag it, and of intervals that hold the truth. People's comes from a large study."""
    rng = np.random.default_rng(1)
    large = peoples_figures(simulated_study(rng, kind, items=60_000)) if kind.question["type"] == "number" else {}
    outcomes: dict[str, list[bool]] = defaultdict(list)
    for _ in range(runs):
        dataset = simulated_study(rng, kind)
        figures = leading_figures(dataset)
        outcomes["perfect model flagged"].append(is_flagged(dataset, figures))
        for address, estimate in figures.items():
            if address.metric in OF_THE_MODEL and address.question:
                outcomes[f"coverage, `{address.metric}`"].append(holds(estimate, 0))
        for metric, estimate in peoples_figures(dataset).items():
            outcomes[f"coverage, `{metric}`"].append(holds(estimate, large[metric].value or 0))
    return ((name, 100 * fmean(held)) for name, held in outcomes.items())


def holds(estimate: Estimate, truth: float) -> bool:
    return estimate.low is not None and estimate.high is not None and estimate.low <= truth <= estimate.high


def cronbach_coverage(raters: int, *, runs: int) -> float:
    """Five questions on a skewed five-point scale, which share one trait."""
    rng = np.random.default_rng(3)

    def answers(count: int) -> Floats:
        hidden = rng.normal(size=(count, 1)) + rng.normal(size=(count, 5))
        return np.digitize(hidden, [-2, -1.2, -0.4, 0.6]).astype(np.float64)

    truth = cronbach_alpha(answers(1_000_000)).value or 0
    return 100 * fmean(holds(cronbach_alpha(answers(raters)), truth) for _ in range(runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--worlds", nargs="+", choices=KINDS, default=list(KINDS))
    arguments = parser.parse_args()
    runs, fewer = arguments.runs, max(1, arguments.runs // 10)

    table: dict[str, dict[str, float]] = defaultdict(dict)
    for name in arguments.worlds:
        kind = KINDS[name]
        rows = dict(perfect_model(kind, runs=runs))
        rows |= {f"shift of {shift:g} flagged": flagged(kind, runs=fewer, shift=shift) for shift in (0.5, 1.5)}
        rows["half the spread flagged"] = flagged(kind, runs=fewer, spread=0.5)
        for row, percent in rows.items():
            table[row][name] = percent
    print(f"| % | {' | '.join(arguments.worlds)} |\n|---|{'--:|' * len(arguments.worlds)}")
    for row in sorted(table, key=lambda row: row.startswith("coverage")):
        cells = (f"{table[row][name]:.1f}" if name in table[row] else "" for name in arguments.worlds)
        print(f"| {row} | {' | '.join(cells)} |")
    for raters in (20, 100, 500):
        print(f"Coverage of `cronbach_alpha` with {raters} raters: {cronbach_coverage(raters, runs=runs):.1f}%")


if __name__ == "__main__":
    main()
