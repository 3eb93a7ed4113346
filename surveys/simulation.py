"""Fills a simulation study with made-up raters and a made-up model, written in bulk."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import zip_longest
from random import Random

from django.db import transaction
from django.utils import timezone

from annotation.errors import BystanderError
from annotation.imports.importing import include_imported, store_ratings
from annotation.models import Item, Respondent, Response, Study
from annotation.questions.simulator import Simulator
from annotation.respondents.ratings import MODEL, Rating
from annotation.respondents.standings import set_standing
from annotation.spec.check_evidence import SimulatedRater
from surveys.allocation.item_selection import field_items
from surveys.checks.apply_checks import CHECKS_ACTOR, Ruling, ruling_on
from surveys.flow.entry import new_token
from surveys.flow.pages import Page
from surveys.models import Assignment, Participant

SLIP_CHANCE = 0.02  # of failing each check


def require_simulation(study: Study) -> None:
    if not study.is_simulation:
        raise BystanderError("Simulated answers can only go into a study that was created as a simulation.")


@transaction.atomic
def simulate_raters(study: Study, simulator: Simulator) -> None:
    """Every item gets its ratings. The real checks judge each rater, and an excluded rater's items go to another."""
    require_simulation(study)
    raters: list[tuple[Participant, list[Item]]] = []
    for hand in hands(study, simulator.rng):
        raters.append((make_rater(study, simulator, len(raters) + 1, hand), hand))
        while raters[-1][0].failed_checks:
            raters.append((make_rater(study, simulator, len(raters) + 1, hand), hand))
    Respondent.objects.bulk_create(rater.respondent for rater, _ in raters)
    Participant.objects.bulk_create(rater for rater, _ in raters)
    assignments, responses = [], []
    for rater, hand in raters:
        if rater.failed_checks:
            set_standing(rater.respondent, Respondent.Standing.EXCLUDED, ruling(rater).reasons, actor=CHECKS_ACTOR)
        counts = dict.fromkeys(("is_counted", "is_settled"), not rater.failed_checks)
        for position, item in enumerate(hand):
            assignments.append(Assignment(participant=rater, item=item, position=position, **counts))
            answers, seconds = simulator.answer(study.instrument, item), rater.pages[position]["seconds"]
            shown = {"language": rater.language, "position": position + 1, "seconds": seconds}
            responses.append(Response(respondent=rater.respondent, item=item, answers=answers, **shown))
    Assignment.objects.bulk_create(assignments)
    Response.objects.bulk_create(responses)
    field_items(study)


def ruling(rater: Participant) -> Ruling:
    return ruling_on(rater, [check for check in rater.study.spec.checks if check.is_simulated])


def hands(study: Study, rng: Random) -> Iterator[list[Item]]:
    """Sets of items without twins, in which each item appears as often as it is to be rated."""
    twins: dict[str | int, list[Item]] = {}
    for item in study.items.order_by("position"):
        twins.setdefault(item.scenario or item.pk, []).append(item)
    size = study.spec.items_per_rater
    for one_of_each in list(zip_longest(*twins.values())) * study.spec.ratings_per_item:
        deck = [item for item in one_of_each if item]
        rng.shuffle(deck)
        yield from (deck[start : start + size] for start in range(0, len(deck), size))


def make_rater(study: Study, simulator: Simulator, number: int, hand: list[Item]) -> Participant:
    rng = simulator.rng
    made_up = SimulatedRater(seconds_taken=rng.uniform(300, 900))
    for check in study.spec.checks:
        check.simulate(made_up, rng, fails=rng.random() < SLIP_CHANCE)
    seconds = made_up.seconds_taken
    respondent = Respondent(
        study=study,
        label=f"simulated-{number:04}",
        kind=Respondent.Kind.SIMULATED,
        standing=Respondent.Standing.INCLUDED,
        demographics=simulator.answer(study.demographics),
    )
    now = timezone.now()
    rater = Participant(
        respondent=respondent,
        study=study,
        token=new_token(),
        language=study.language,
        consented_at=now - timedelta(seconds=seconds),
        pages=[Page(kind="item", item=item.position, seconds=round(seconds / len(hand), 2)) for item in hand],
        steps_done=len(hand),
        check_answers=made_up.evidence,
        outcome=Participant.Outcome.COMPLETED,
        finished_at=now,
    )
    rater.failed_checks = ruling(rater).excluded_by
    return rater


def simulate_model(study: Study, simulator: Simulator, label: str, samples: int) -> None:
    require_simulation(study)
    ratings = [
        Rating(label, MODEL, item.key, item.scenario, sample, simulator.answer(study.instrument, item))
        for item in study.items.order_by("position")
        for sample in range(samples)
    ]
    store_ratings(study, ratings)
    include_imported(study, {label})
