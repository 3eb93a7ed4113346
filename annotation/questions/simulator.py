"""Made-up answers, for a study that is a simulation."""

from collections.abc import Mapping
from random import Random

from annotation.models import Item
from annotation.questions.instrument import Instrument
from annotation.questions.simulated_leanings import WITH_THE_COLUMNS, Leanings, Tendencies
from annotation.questions.variables import Answers


class Simulator:
    """Makes up answers. A `decisiveness` above 1 favours each scenario's likeliest ones, as models tend to."""

    def __init__(self, tendencies: Tendencies, seed: int, decisiveness: float = 1) -> None:
        self.rng = Random(seed)
        self._tendencies, self._decisiveness = tendencies, decisiveness

    def answer(
        self, instrument: Instrument, item: Item | None = None, pulls: Mapping[str, float] | None = None
    ) -> Answers:
        """`pulls` says how far this respondent leans up the scale of some questions, by their keys."""
        scenario = (item.scenario or item.key) if item else ""
        piped = item.piped_values if item else {}
        by_cell = self._tendencies.get(WITH_THE_COLUMNS, {})
        of_item = sum(by_cell.get(f"{name}={cell}", 0) for name, cell in piped.items()) if by_cell else 0
        answers: Answers = {}
        for question in instrument.questions:
            if question.is_shown(answers):
                pull = of_item + (pulls or {}).get(question.key, 0)
                leanings = Leanings(self.rng, self._tendencies, self._decisiveness, scenario, pull)
                answers |= question.for_item(piped).simulate(leanings)
        return answers
