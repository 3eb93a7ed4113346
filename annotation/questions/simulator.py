"""Made-up answers, for a study that is a simulation."""

from random import Random

from annotation.models import Item
from annotation.questions.instrument import Instrument
from annotation.questions.simulated_leanings import Leanings, Tendencies
from annotation.questions.variables import Answers


class Simulator:
    """Makes up answers. A `decisiveness` above 1 favours each scenario's likeliest ones, as models tend to."""

    def __init__(self, tendencies: Tendencies, seed: int, decisiveness: float = 1) -> None:
        self.rng = Random(seed)
        self._tendencies, self._decisiveness = tendencies, decisiveness

    def answer(self, instrument: Instrument, item: Item | None = None) -> Answers:
        scenario = (item.scenario or item.key) if item else ""
        leanings = Leanings(self.rng, self._tendencies, self._decisiveness, scenario)
        answers: Answers = {}
        piped = item.piped_values if item else {}
        for question in instrument.questions:
            if question.is_shown(answers):
                answers |= question.for_item(piped).simulate(leanings)
        return answers
