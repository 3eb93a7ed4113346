"""How often the 95% intervals hold the truth, and how often a model is flagged, in simulated studies.

OPENBLAS_NUM_THREADS=1 python benchmarks/interval_coverage.py [--runs 1000] [--panels 3 5] [--only-panels]
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from statistics import fmean

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import ndtr

from analysis.analyses.likeness import LIKENESS, likeness_figures
from analysis.analyses.shares import share_figures
from analysis.claims.findings import Findings
from analysis.data.dataset import Dataset
from analysis.stats import Answers, Figure, holm, question_figures
from annotation.respondents.ratings import Rating
from annotation.spec import Questionnaire

OPTIONS = 4
RATINGS_PER_ITEM = 3
SAMPLES = 5
CUTS = (-1, 0, 1)
HEADLINE = ("distance", "spread_gap")
PANEL_ITEMS, PANEL_LEAN = 200, 0.5
QUESTION = {"key": "answer", "type": "scale", "text": "?", "options": [str(option) for option in range(OPTIONS)]}

# From people's chances of each option, by item, to the model's.
MODELS: Mapping[str, Callable[[NDArray[np.float64]], NDArray[np.float64]]] = {
    "perfect": lambda chances: chances,
    "mode": lambda chances: np.eye(OPTIONS)[chances.argmax(axis=1)],
    "sharp": lambda chances: chances**2 / (chances**2).sum(axis=1, keepdims=True),
    "blind": lambda chances: np.full_like(chances, 1 / OPTIONS),
    "shift": lambda chances: 0.85 * chances + 0.15 * np.eye(OPTIONS)[0],
}

Truth = Mapping[tuple[str, int | None], float]

# The perfect model draws from the same distribution as people, so it differs from them in nothing.
GAPS: Truth = {
    ("distance", None): 0,
    ("spread_gap", None): 0,
    ("agreement_gap", None): 0,
    **{("share_gap", option): 0 for option in range(OPTIONS)},
}
CHANCE_CORRECTED = ("alpha_nominal", "alpha_ordinal", "alpha_interval", "fleiss_kappa", "gwet_ac1", "icc")
TRUTH_A: Truth = {
    **{("share", option): 1 / OPTIONS for option in range(OPTIONS)},
    **{(metric, None): 0.2 for metric in CHANCE_CORRECTED},
    **{(metric, None): 0.4 for metric in ("raw_agreement", "agreement", "human_agreement")},
    **GAPS,
}


@dataclass(frozen=True)
class Study:
    people: Answers
    model: Answers
    scenario_of_item: NDArray[np.intp]

    def figures(self) -> list[Figure]:
        return question_figures(
            self.people,
            {"model": self.model},
            scenario_of_item=self.scenario_of_item,
            option_count=OPTIONS,
            scale_values=range(OPTIONS),
        )

    def ratings(self) -> list[Rating]:
        def rating(respondent: str, kind: str, item: int, option: int) -> Rating:
            return Rating(respondent, kind, str(item), str(self.scenario_of_item[item]), 0, {"answer": str(option)})

        assert self.people.rater is not None
        people = zip(self.people.rater.tolist(), self.people.item.tolist(), self.people.option.tolist(), strict=True)
        samples = zip(self.model.item.tolist(), self.model.option.tolist(), strict=True)
        return [
            *(rating(f"r{rater}", "human", item, option) for rater, item, option in people),
            *(rating("model", "model", item, option) for item, option in samples),
        ]

    def draws_a_claim(self) -> bool:
        """Whether the report would call any gap clear: in the mean, a share, the distance or the spread."""
        dataset = Dataset(Questionnaire.model_validate({"questions": [QUESTION]}), self.ratings())
        return bool(Findings(dataset, share_figures(dataset) | likeness_figures(dataset, [LIKENESS])).clear_results())


def world_a(
    rng: Generator, items: int = 300, model: str = "perfect", samples: int = SAMPLES, ratings: int = RATINGS_PER_ITEM
) -> Study:
    """Independent items, each with its own Dirichlet(1, 1, 1, 1) answer distribution. Raters have no habits."""
    chances = rng.dirichlet(np.ones(OPTIONS), size=items)
    rated = draw_answers(rng, chances, ratings)
    people = Answers(rated.item, rated.option, _deal_raters(rng, items - items % ratings, len(rated.item)))
    return Study(people, draw_answers(rng, MODELS[model](chances), samples), np.arange(items))


def draw_answers(rng: Generator, chances: NDArray[np.float64], per_item: int) -> Answers:
    item = np.arange(len(chances)).repeat(per_item)
    return Answers(item, np.count_nonzero(rng.random((len(item), 1)) > chances.cumsum(axis=1)[item, :-1], axis=1))


def world_b(
    rng: Generator, scenarios: int = 100, raters: int = 300, model_scenarios: int | None = None, model: str = "perfect"
) -> Study:
    """Three items per scenario. An answer is scenario + item + rater + noise, cut at −1, 0 and 1."""
    scenario_of_item = np.arange(scenarios).repeat(3)
    level = rng.normal(size=scenarios)[scenario_of_item] + rng.normal(0, 0.5, len(scenario_of_item))

    def draw(item: NDArray[np.intp], habit: NDArray[np.float64]) -> NDArray[np.intp]:
        return np.digitize(level[item] + habit + rng.normal(0, 0.7, len(item)), CUTS)

    rated = np.arange(len(level)).repeat(RATINGS_PER_ITEM)
    rater = _deal_raters(rng, raters, len(rated))
    people = Answers(rated, draw(rated, rng.normal(0, 0.7, raters)[rater]), rater)
    modelled = np.flatnonzero(scenario_of_item < (model_scenarios or scenarios))
    if model != "perfect":
        chances = _chances(level[modelled], habit=0.7)
        return Study(people, draw_answers(rng, MODELS[model](chances), SAMPLES), scenario_of_item)
    sampled = modelled.repeat(SAMPLES)
    return Study(people, Answers(sampled, draw(sampled, rng.normal(0, 0.7, len(sampled)))), scenario_of_item)


def world_panel(
    rng: Generator,
    raters: int,
    items: int = PANEL_ITEMS,
    model: str = "perfect",
    shift: float = 0,
    lean: float = PANEL_LEAN,
) -> Study:
    """Every rater answers every item. An answer is item + the rater's lean + noise, and the model's has `shift` too."""
    level = rng.normal(size=items)
    rated, rater = np.arange(items).repeat(raters), np.tile(np.arange(raters), items)
    latent = level[rated] + rng.normal(0, lean, raters)[rater] + rng.normal(0, 0.7, len(rated))
    chances = _chances(level + shift, habit=lean)
    samples = draw_answers(rng, MODELS[model](chances), SAMPLES)
    return Study(Answers(rated, np.digitize(latent, CUTS), rater), samples, np.arange(items))


def _chances(level: NDArray[np.float64], *, habit: float) -> NDArray[np.float64]:
    """Of each option on each item, over all raters, whose habits have the given SD."""
    return np.diff(ndtr((np.array([-np.inf, *CUTS, np.inf]) - level[:, None]) / np.hypot(habit, 0.7)))


def _deal_raters(rng: Generator, raters: int, answers: int) -> NDArray[np.intp]:
    # With a multiple of three raters, no item straddles two shuffles, so nobody answers an item twice.
    return np.concatenate([rng.permutation(raters) for _ in range(answers // raters + 1)])[:answers]


def truth_b(scenarios: int = 50_000) -> Truth:
    """World B has no closed form, so its truth is read from one very large study."""
    return _truth_of(world_b(np.random.default_rng(0), scenarios, raters=3 * scenarios))


def truth_panel(raters: int, items: int = 100_000) -> Truth:
    """From one very large study with a fresh panel for each item, in which the leans are only more noise."""
    rng = np.random.default_rng(0)
    chances = _chances(rng.normal(size=items), habit=PANEL_LEAN)
    people, model = (draw_answers(rng, chances, count) for count in (raters, SAMPLES))
    return _truth_of(Study(people, model, np.zeros(items, dtype=np.intp)))


def _truth_of(study: Study) -> Truth:
    values = {(f.metric, f.option): f.estimate.value for f in study.figures() if _is_scored(f)}
    return {key: value for key, value in values.items() if key in TRUTH_A and value is not None} | dict(GAPS)


def _is_scored(figure: Figure) -> bool:
    return figure.source == "human" or figure.metric != "share"


def measure(world: Callable[[Generator], Study], truth: Truth, *, runs: int, seed: int) -> dict[str, float]:
    """Percent of intervals that hold the truth, by metric, and percent of runs with a false flag."""
    rng = np.random.default_rng(seed)
    covered: dict[str, list[bool]] = defaultdict(list)
    any_share_flagged = []
    for _ in range(runs):
        figures = [f for f in world(rng).figures() if _is_scored(f) and (f.metric, f.option) in truth]
        for figure in figures:
            low, high = figure.estimate.low, figure.estimate.high
            if low is not None and high is not None:
                covered[figure.metric].append(low <= truth[figure.metric, figure.option] <= high)
        p_values = [figure.estimate.p for figure in figures if figure.estimate.p is not None]
        any_share_flagged.append(any(p <= 0.05 for p in holm(p_values)))
    coverage = {metric: 100 * fmean(hits) for metric, hits in covered.items()}
    return {
        **{f"coverage, `{metric}`": percent for metric, percent in coverage.items()},
        **{f"false flags, `{gap}`": 100 - coverage[gap] for gap in ("distance", "spread_gap", "agreement_gap")},
        "false flags, any `share_gap` after Holm": 100 * fmean(any_share_flagged),
    }


def flag_rates(world: Callable[[Generator], Study], *, runs: int, seed: int) -> dict[str, float]:
    """Percent of runs in which the interval of each headline metric excludes 0."""
    rng = np.random.default_rng(seed)
    flags = dict.fromkeys(HEADLINE, 0)
    for _ in range(runs):
        for figure in world(rng).figures():
            low, high = figure.estimate.low, figure.estimate.high
            if figure.metric in HEADLINE and low is not None and high is not None:
                flags[figure.metric] += not low <= 0 <= high
    return {metric: 100 * count / runs for metric, count in flags.items()}


def claim_rate(world: Callable[[Generator], Study], *, runs: int, seed: int) -> float:
    """Percent of runs in which the report would claim a gap."""
    rng = np.random.default_rng(seed)
    return 100 * fmean(world(rng).draws_a_claim() for _ in range(runs))


def column(world: Callable[..., Study], truth: Truth, *, runs: int, seed: int) -> dict[str, float]:
    """The mode model is so far from people that a fifth of the runs will do."""
    mode = flag_rates(partial(world, model="mode"), runs=max(1, runs // 5), seed=seed)
    return measure(world, truth, runs=runs, seed=seed) | {f"mode model flagged, `{m}`": mode[m] for m in HEADLINE}


def panel_column(raters: int, *, runs: int, seed: int) -> dict[str, float]:
    """With what the report claims, both of the perfect model and of one that is shifted along the scale."""
    world = partial(world_panel, raters=raters)
    percent = column(world, truth_panel(raters), runs=runs, seed=seed)
    percent["false claims by the report"] = claim_rate(world, runs=runs, seed=seed)
    for shift in (1, 2):
        found = claim_rate(partial(world, shift=shift), runs=max(1, runs // 5), seed=seed)
        percent[f"shift of {shift} claimed by the report"] = found
    return percent


def crowd_columns(runs: int) -> dict[str, dict[str, float]]:
    truth = truth_b()
    return {
        "A": column(world_a, TRUTH_A, runs=runs, seed=1),
        "B": column(world_b, truth, runs=runs, seed=2),
        "B, 24 raters": column(partial(world_b, raters=24), truth, runs=runs, seed=2),
        "B, model on 12 scenarios": column(partial(world_b, model_scenarios=12), truth, runs=runs, seed=2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--panels", type=int, nargs="*", default=[3, 5], metavar="RATERS", help="the panels' sizes")
    parser.add_argument("--only-panels", action="store_true")
    options = parser.parse_args()
    columns = {} if options.only_panels else crowd_columns(options.runs)
    for raters in options.panels:
        columns[f"Panel of {raters}"] = panel_column(raters, runs=options.runs, seed=3)
    print("| % |", " | ".join(columns), "|")
    print("|---" + "|--:" * len(columns) + "|")
    for row in dict.fromkeys(row for percent in columns.values() for row in percent):
        cells = (f"{percent[row]:.1f}" if row in percent else "" for percent in columns.values())
        print(f"| {row} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
