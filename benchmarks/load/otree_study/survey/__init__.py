"""Consent, three of 900 scenario items (least-rated first), demographics, completion code."""

import random
from itertools import product

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models, widgets


class C(BaseConstants):
    NAME_IN_URL = "survey"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 3
    COMPLETION_CODE = "BENCH-COMPLETE"


NAMES = ["Ada", "Ben", "Cleo", "Dev", "Eli", "Fay", "Gus", "Hana", "Ivo", "Jo", "Kit", "Lena", "Max", "Nia", "Omar"]
DEEDS = ["breaks a vase", "wins a prize", "tells a secret", "pays the bill", "arrives late", "finds a wallet"]
PLACES = ["at work", "at a wedding", "on a train", "in a cafe", "at home"]
TWINS = ["and everyone notices", "and nobody notices"]
# Items 2n and 2n + 1 are the twins of scenario n.
ITEMS = [" ".join(words) + "." for words in product(NAMES, DEEDS, PLACES, TWINS)]

PEOPLE = ["actor", "friend", "sibling", "rival"]
EMOTIONS = ["joy", "pride", "gratitude", "relief", "anger", "shame", "fear", "sadness"]
ACTIONS = ["Praise", "Thank", "Help", "Comfort", "Confront", "Avoid", "Tell others", "Do nothing"]
# One field holds both pick and strength (0 is "not felt"): half the fields that a checkbox for each would need.
STRENGTHS = [0, 1, 2, 3, 4]

GRIDS = [{"person": person, "names": [f"{person}_{emotion}" for emotion in EMOTIONS]} for person in PEOPLE]
EMOTION_LABELS = {f"{person}_{emotion}": emotion for person in PEOPLE for emotion in EMOTIONS}
ACTION_LABELS = {
    f"{person}_{when}": f"What does the {person} do {when}?" for person in PEOPLE[1:] for when in ("now", "later")
}
SCALE_LABELS = {"realism": "How realistic is this scenario?", "confidence": "How sure are you of your answers?"}


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    consent = models.BooleanField(label="Do you agree to take part?")
    item = models.IntegerField()
    for _name, _label in EMOTION_LABELS.items():
        locals()[_name] = models.IntegerField(label=_label, choices=STRENGTHS, widget=widgets.RadioSelect)
    for _name, _label in ACTION_LABELS.items():
        locals()[_name] = models.StringField(label=_label, choices=ACTIONS, widget=widgets.RadioSelect)
    for _name, _label in SCALE_LABELS.items():
        locals()[_name] = models.IntegerField(label=_label, choices=[1, 2, 3, 4, 5], widget=widgets.RadioSelect)
    del _name, _label
    age = models.IntegerField(label="Age", min=18, max=99)
    gender = models.StringField(label="Gender", choices=["Woman", "Man", "Another", "Prefer not to say"])
    comments = models.LongStringField(label="Comments", blank=True)


def creating_session(subsession):
    if subsession.round_number == 1:
        subsession.session.times_assigned = [0] * len(ITEMS)


def assign_items(player):
    """Least-assigned first, ties at random, never both twins. oTree serves one request at a time."""
    counts = player.session.times_assigned
    queue = iter(sorted(range(len(ITEMS)), key=lambda item: (counts[item], random.random())))
    scenarios = set()
    for in_round in player.in_rounds(1, C.NUM_ROUNDS):
        in_round.item = next(item for item in queue if item // 2 not in scenarios)
        scenarios.add(in_round.item // 2)
        counts[in_round.item] += 1
    player.session.times_assigned = counts


def takes_part(player):
    return player.field_maybe_none("item") is not None


def has_rated_all(player):
    return player.round_number == C.NUM_ROUNDS and takes_part(player)


class Consent(Page):
    form_model = "player"
    form_fields = ["consent"]

    @staticmethod
    def is_displayed(player):
        return player.round_number == 1

    @staticmethod
    def before_next_page(player, timeout_happened):
        if player.consent:
            assign_items(player)


class Scenario(Page):
    form_model = "player"
    form_fields = [*EMOTION_LABELS, *ACTION_LABELS, *SCALE_LABELS]
    is_displayed = staticmethod(takes_part)

    @staticmethod
    def vars_for_template(player):
        return {"text": ITEMS[player.item], "grids": GRIDS, "questions": [*ACTION_LABELS, *SCALE_LABELS]}


class Demographics(Page):
    form_model = "player"
    form_fields = ["age", "gender", "comments"]
    is_displayed = staticmethod(has_rated_all)


class Done(Page):
    is_displayed = staticmethod(has_rated_all)


page_sequence = [Consent, Scenario, Demographics, Done]
