"""How often the report's claims about an experiment or a poll are false, what they find, and whether `plan` is right.

OPENBLAS_NUM_THREADS=1 python -m benchmarks.experiment_claims [--runs 500] [--only false|found|plan]

Every claim is read from the `Findings` that the report's sentences are written from.
"""

import argparse
import os
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from math import ceil, hypot

import django
import numpy as np
from numpy.random import Generator

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "bystander.settings")
django.setup()

from analysis.analyses.likeness import LIKENESS, likeness_figures  # noqa: E402
from analysis.analyses.shares import share_figures  # noqa: E402
from analysis.claims.findings import LIKENESS_METRICS, Findings  # noqa: E402
from analysis.claims.poll_claims import poll_claims  # noqa: E402
from analysis.data.dataset import Dataset  # noqa: E402
from analysis.data.quantities import Quantities  # noqa: E402
from analysis.experiments.effects import effect_figures  # noqa: E402
from analysis.experiments.factors import Factors  # noqa: E402
from analysis.polls.gaps import poll_figures  # noqa: E402
from analysis.stats.designs.raters_needed import assumed_noise, poll_precision  # noqa: E402
from benchmarks.experiment_worlds import (  # noqa: E402
    MODEL,
    OPTIONS,
    POLL_ITEMS,
    SCENARIO_SD,
    cancelling,
    experiment,
    outlandish,
    outlandish_once,
    poll,
)

World = Callable[[Generator], Dataset]
HARM = "harm=means"

# In each, no factor has an effect on average, and the model answers as people do.
NULL_EXPERIMENTS = {
    "One text in four cells, 60 raters": experiment,
    "The same with one sample an item": partial(experiment, samples=1),
    "The same with a yes or no": partial(experiment, is_binary=True),
    "10 scenarios whose effects vary, 100 raters": partial(experiment, scenarios=10, raters=100, slope_sd=0.4),
    "The same between subjects": partial(experiment, scenarios=10, raters=100, slope_sd=0.4, is_between=True),
    "5 scenarios": partial(experiment, scenarios=5, raters=100, slope_sd=0.4),
    "40 scenarios": partial(experiment, scenarios=40, raters=100, slope_sd=0.4),
}
NULL_POLLS = {
    "Ten items, 2,000 raters, 5 samples": poll,
    "The same with their own options, 1 sample": partial(poll, form="own", samples=1),
    "One item with ten questions, 100 samples": partial(poll, form="one item", samples=100),
    "Ten items, 20 raters, 20 samples": partial(poll, raters=20, samples=20),
}
FOUND_IN_POLLS = {
    "An option that nobody chose, 1 sample": partial(poll, model=outlandish, samples=1),
    "The same on one item of the ten, 5 samples": partial(poll, form="own", model=outlandish_once),
    "Gaps that cancel over the items, 5 samples": partial(poll, model=cancelling),
    "The same with 20 samples": partial(poll, model=cancelling, samples=20),
}
FOUR_CELLS = {"Four cells, 60 raters, an effect of 1": partial(experiment, effect=1)}
MANY = partial(experiment, scenarios=10, raters=100, slope_sd=0.2, effect=1)
FOUND_IN_EXPERIMENTS = {
    "10 scenarios, 1 in both": MANY,
    "10 scenarios, 2 in the model": partial(MANY, model_effect=2),
    "10 scenarios, 0 in the model": partial(MANY, model_effect=0),
    "10 scenarios, −1 in the model": partial(MANY, model_effect=-1),
    "10 scenarios, 0 in people and 1 in the model": partial(MANY, effect=0, model_effect=1),
    "10 scenarios, 0.5 in the model": partial(MANY, model_effect=0.5),
}


def claims_of(dataset: Dataset) -> set[str]:
    """What the report would claim: "people", "model" for any gap, and what it says of the effect of harm."""
    results = share_figures(dataset, Quantities(dataset).headline) | likeness_figures(dataset, [LIKENESS])
    results |= effect_figures(dataset) | poll_figures(dataset)
    findings, claims = Findings(dataset, results), set()
    if findings.claims(MODEL) or any(findings.clear_likeness(metric, MODEL) for metric in LIKENESS_METRICS):
        claims.add("model")
    for own in poll_claims(findings, results).values():
        if own.differs:
            claims.add("model")
        if any(gap.address.group == "item=q0" for gap in own.on_single_items):
            claims.add("first item")
    for effect in findings.effects.effects if findings.effects else []:
        verdict = findings.effects.verdict(effect, MODEL)
        if findings.effects.is_found(effect):
            claims |= {"people", f"people {effect.group}"}
        if verdict.is_a_gap:
            claims.add("model")
        if effect.group == HARM:
            claims.add(verdict.value)
    return claims | ({"any"} if claims & {"people", "model"} else set())


def rates(world: World, runs: int) -> Counter[str]:
    """The percent of studies with each claim."""
    rng = np.random.default_rng(1)
    counts = Counter(claim for _ in range(runs) for claim in claims_of(world(rng)))
    return Counter({claim: 100 * count / runs for claim, count in counts.items()})


def show(title: str, worlds: dict[str, World], columns: Iterable[str], runs: int) -> None:
    columns = list(columns)
    print(f"\n| {title} ({runs:,} studies), % | {' | '.join(columns)} |")
    for name, world in worlds.items():
        found = rates(world, runs)
        print(f"| {name} | {' | '.join(f'{found[column]:.1f}' for column in columns)} |", flush=True)


def planned_experiment(effect: float, **design: float) -> tuple[int, World]:
    """The raters that `plan --effect` asks for with no pilot, and a world that has them."""
    dataset = experiment(np.random.default_rng(0), **design)
    factors = Factors.of(dataset)
    matrix = factors.design(factors.main_terms).matrix
    is_between = np.full(matrix.shape[1], bool(design.get("is_between")))
    ratings_each = min(10, design.get("scenarios", 1))
    noise = assumed_noise(matrix, factors.cell_of_item, dataset.scenario_of_item, is_between, ratings_each)[1]
    raters = 4 * ceil(noise.raters_needed(effect, power=0.8, alpha=0.05 / 3) / 4)  # as many for each item
    # A plan's standard deviation is that of all answers in a cell, so it includes the scenarios' levels.
    deviation = hypot(1, SCENARIO_SD) if "scenarios" in design else 1
    return raters, partial(experiment, raters=raters, effect=effect * deviation, **design)


def check_plans(runs: int) -> None:
    print(f"\n| Plan for 80% ({runs:,} studies) | Raters | Found, % |")
    designs = {
        "Four cells, effect 1": planned_experiment(1),
        "Four cells, effect 0.5": planned_experiment(0.5),
        "10 scenarios, effect 0.5": planned_experiment(0.5, scenarios=10, slope_sd=0.2),
        "The same between subjects": planned_experiment(0.5, scenarios=10, slope_sd=0.2, is_between=True),
    }
    for name, (raters, world) in designs.items():
        print(f"| {name} | {raters} | {rates(world, runs)[f'people {HARM}']:.1f} |", flush=True)
    size = ceil(2 / poll_precision(0.2, power=0.8, alpha=0.05 / (3 * POLL_ITEMS * len(OPTIONS))))
    world = partial(poll, raters=size, samples=size, first_item=(0.4, 0.6))
    print(f"| A poll, a gap of 0.2 on one item | {size} | {rates(world, runs // 2)['first item']:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--only", choices=["false", "found", "plan"])
    arguments = parser.parse_args()
    runs = arguments.runs
    if arguments.only in (None, "false"):
        show("False claims", NULL_EXPERIMENTS, ["people", "model", "any"], runs)
        show("False claims", NULL_POLLS, ["model"], runs // 2)
    if arguments.only in (None, "found"):
        verdicts = ["reproduces", "same_direction", "overstates", "understates", "reverses", "invents", "cannot_tell"]
        show("Found", FOUR_CELLS, [f"people {HARM}"], 2 * runs)
        show("Verdicts", FOUND_IN_EXPERIMENTS, verdicts, runs // 10)
        show("Found", FOUND_IN_POLLS, ["model"], runs // 10)
    if arguments.only in (None, "plan"):
        check_plans(runs // 2)


if __name__ == "__main__":
    main()
