"""A study of two ties, with simulated answers whose truth is known."""

import numpy as np

from annotation.imports.importing import store_ratings
from annotation.respondents.ratings import Rating
from tests.support.studies import plain_items

ACTIONS = ("nothing", "gossip", "confront")
TIES = ("friend", "stranger")
WOULD = {
    "key": "would",
    "type": "choice",
    "text": "What would a {tie} do?",
    "for_each": {"tie": list(TIES)},
    "options": list(ACTIONS),
}
SANCTION = {"key": "sanction", "of": "would", "any_of": ["gossip", "confront"]}


def harsher(by, *ties):
    """A model that moves the share `by` of its answers to the last option, for these ties or else for all."""
    return lambda tie, chances: (1 - by) * chances + by * np.eye(3)[2] if tie in (ties or TIES) else chances


def alike(tie, chances):
    return chances


class PilotStudy:
    def __init__(self, make_study, items, **keys):
        self.study = make_study(items=plain_items(items), questions=[WOULD], measures=[SANCTION], **keys)
        self.rng = np.random.default_rng(0)
        self.chances = self.rng.dirichlet([2, 1, 1], size=items)

    def add_people(self, cohort="", model=alike, ratings=3):
        """Each rater sees three items."""
        kind = "simulated" if self.study.is_simulation else "human"
        places = [(item, turn) for item in range(len(self.chances)) for turn in range(ratings)]
        rated = [Rating(f"{cohort}p{i // 3}.{turn}", kind, f"i{i}", "", 0, self._sheet(i, model)) for i, turn in places]
        self._store(rated, cohort=cohort)
        return self

    def add_run(self, label, model=alike, *, samples=5, items=None):
        places = [(item, sample) for item in range(items or len(self.chances)) for sample in range(samples)]
        self._store([Rating(label, "model", f"i{i}", "", sample, self._sheet(i, model)) for i, sample in places])
        return self

    def _sheet(self, item, model):
        return {f"would.{tie}": ACTIONS[self.rng.choice(3, p=model(tie, self.chances[item]))] for tie in TIES}

    def _store(self, ratings, **fields):
        store_ratings(self.study, ratings)
        self.study.respondents.filter(standing="pending").update(standing="included", **fields)
