"""Simulated experiments and polls, as datasets. By default no factor has an effect, and the model is like people."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np
from numpy.random import Generator

from analysis.data.dataset import Dataset
from analysis.stats.arrays import Floats
from annotation.files.study_file.items import ItemRow
from annotation.respondents.ratings import Rating
from annotation.spec import Questionnaire

MODEL = "bot"
FACTORS = {"harm": ["side_effect", "means"], "conduct": ["omission", "commission"]}
# A number has room for every answer, so that a planted effect is not squeezed at the ends of a scale.
BLAME = {"key": "blame", "type": "number", "label": "Blame", "text": "How much blame?", "min": 0, "max": 100}
AGREE = {"key": "agree", "type": "choice", "label": "Agree", "text": "Do you agree?", "options": ["yes", "no"]}
POINTS_IN_AN_SD = 10
SCENARIO_SD = 0.5
POLL_ITEMS = 10
OPTIONS = ["never", "seldom", "often", "always", "other"]  # nobody chooses the last

# From people's chances of each option on each item, to a model's.
PollModel = Callable[[Floats], Floats]


def experiment(
    rng: Generator,
    *,
    scenarios: int = 1,
    raters: int = 60,
    effect: float = 0,
    model_effect: float | None = None,
    slope_sd: float = 0,
    is_between: bool = False,
    samples: int = 5,
    is_binary: bool = False,
) -> Dataset:
    """Scenarios in a 2 × 2 design, of which each rater answers up to ten, in one cell each.

    An answer is the scenario's level, plus its own effect of harm, plus a rater's lean and noise, which together have
    a standard deviation of 1. The model draws its lean and noise afresh. With `is_between` a rater keeps one cell.
    """
    levels, slopes = rng.normal(0, SCENARIO_SD, scenarios).tolist(), rng.normal(0, slope_sd, scenarios).tolist()
    cells = list(product(*FACTORS.values()))
    items = [
        ItemRow(f"s{scenario}-{number}", "A made-up text.", f"s{scenario}", dict(zip(FACTORS, cell, strict=True)))
        for scenario in range(scenarios)
        for number, cell in enumerate(cells)
    ]

    def answer(scenario: int, cell: int, size: float, lean: float) -> dict[str, str | None]:
        is_means = cells[cell][0] == "means"
        value = levels[scenario] + (size + slopes[scenario]) * (is_means - 0.5) + 0.6 * lean + 0.8 * rng.normal()
        if is_binary:
            return {"agree": "yes" if value > 0 else "no"}
        return {"blame": str(min(100, max(0, round(50 + POINTS_IN_AN_SD * value))))}

    ratings = []
    for rater in range(raters):
        lean = rng.normal()
        for scenario in rng.permutation(scenarios)[:10].tolist():
            cell = rater % 4 if is_between or scenarios == 1 else int(rng.integers(4))
            item = items[4 * scenario + cell]
            ratings.append(
                Rating(f"r{rater}", "human", item.key, item.scenario, 0, answer(scenario, cell, effect, lean))
            )
    for (number, item), sample in product(enumerate(items), range(samples)):
        answers = answer(*divmod(number, 4), effect if model_effect is None else model_effect, rng.normal())
        ratings.append(Rating(MODEL, "model", item.key, item.scenario, sample, answers))
    spec = {"factors": FACTORS, "questions": [AGREE if is_binary else BLAME]}
    return Dataset(Questionnaire.model_validate(spec), ratings, items=items)


def perfect(chances: Floats) -> Floats:
    return chances


def outlandish(chances: Floats) -> Floats:
    """Always the option that nobody chooses."""
    return np.eye(len(OPTIONS))[np.full(len(chances), -1)]


def outlandish_once(chances: Floats) -> Floats:
    return np.vstack([outlandish(chances[:1]), chances[1:]])


def cancelling(chances: Floats) -> Floats:
    """People's chances on the next item, so that each option's gaps sum to 0 over the items."""
    return np.roll(chances, 1, axis=0)


def poll(
    rng: Generator,
    *,
    form: str = "shared",
    model: PollModel = perfect,
    raters: int = 2_000,
    samples: int = 5,
    first_item: tuple[float, float] | None = None,
) -> Dataset:
    """Ten questions that every rater answers, with a lean of their own that runs through all ten.

    `form` is "shared" for ten items with the same options, "own" for ten with their own, or "one item" for ten
    questions about one item. `first_item` sets people's and the model's chance of the first option on the first.
    """
    chances = np.column_stack([rng.dirichlet(np.ones(len(OPTIONS) - 1), POLL_ITEMS), np.zeros(POLL_ITEMS)])
    options = [
        [f"{option} {number}" if form == "own" else option for option in OPTIONS] for number in range(POLL_ITEMS)
    ]
    of_model = model(chances).copy()
    for own, chance in zip((chances, of_model), first_item or (), strict=False):
        own[0] = [chance, *[(1 - chance) / 3] * 3, 0]
    keys = [f"q{number}" for number in range(POLL_ITEMS)]

    def ratings_of(name: str, kind: str, sample: int, choices: Sequence[int]) -> Iterator[Rating]:
        values = [own[choice] for own, choice in zip(options, choices, strict=True)]
        if form == "one item":
            yield Rating(name, kind, "poll", "", sample, dict(zip(keys, values, strict=True)))
        else:
            yield from (
                Rating(name, kind, key, "", sample, {"answer": one}) for key, one in zip(keys, values, strict=True)
            )

    def draw(own: Floats, count: int, *, has_leans: bool) -> list[list[int]]:
        """A lean is one draw that serves for half of the questions, which leaves their chances as they are."""
        draws = rng.random((count, POLL_ITEMS))
        if has_leans:
            draws = np.where(rng.random(draws.shape) < 0.5, rng.random((count, 1)), draws)
        return (draws[:, :, None] > own.cumsum(axis=1)[:, :-1]).sum(axis=2).tolist()

    ratings = []
    for rater, choices in enumerate(draw(chances, raters, has_leans=True)):
        ratings += ratings_of(f"r{rater}", "human", 0, choices)
    for sample, choices in enumerate(draw(of_model, samples, has_leans=form == "one item")):
        ratings += ratings_of(MODEL, "model", sample, choices)

    if form == "one item":
        items = [ItemRow("poll", "A made-up poll.", "", {})]
        questions = [{"key": key, "type": "choice", "text": f"Question {key}?", "options": OPTIONS} for key in keys]
    else:
        items = [
            ItemRow(key, f"Question {key}?", "", {"options": "|".join(own)})
            for key, own in zip(keys, options, strict=True)
        ]
        offered = {"options_from": "options"} if form == "own" else {"options": OPTIONS}
        questions = [{"key": "answer", "type": "choice", "text": "Your answer?", **offered}]
    return Dataset(Questionnaire.model_validate({"questions": questions}), ratings, items=items)
