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
from annotation.respondents.scored_scales import scored_scales
from annotation.respondents.standings import set_standing
from annotation.spec.check_evidence import SimulatedRater
from annotation.spec.conditions import by_condition
from surveys.allocation.items_in_field import field_items
from surveys.checks.apply_checks import CHECKS_ACTOR, CheckRuling, ruling_on
from surveys.flow.entry import new_token
from surveys.flow.pages import Page
from surveys.models import Assignment, Participant

SLIP_CHANCE = 0.02  # of failing each check
TRAIT_SPREAD = 1.8  # of raters on a scored scale, in the units of a pull


def require_simulation(study: Study) -> None:
    if not study.is_simulation:
        raise BystanderError("Simulated answers can only go into a study that was created as a simulation.")


@transaction.atomic
def simulate_raters(study: Study, simulator: Simulator) -> None:
    """Give every item its ratings. The real checks judge each rater, and an excluded rater's items go to another."""
    require_simulation(study)
    raters: list[tuple[Participant, list[Item]]] = []
    for hand in deal_hands(study, simulator.rng):
        while True:
            rater = make_rater(study, simulator, len(raters) + 1, hand)
            raters.append((rater, hand))
            if not rater.failed_checks:
                break
    Respondent.objects.bulk_create(rater.respondent for rater, _ in raters)
    Participant.objects.bulk_create(rater for rater, _ in raters)
    assignments, responses = [], []
    for rater, hand in raters:
        if rater.failed_checks:
            reasons = simulated_ruling(rater).reasons
            set_standing(rater.respondent, Respondent.Standing.EXCLUDED, reasons, actor=CHECKS_ACTOR)
        counts = not rater.failed_checks
        for position, item in enumerate(hand):
            assignments.append(
                Assignment(participant=rater, item=item, position=position, is_counted=counts, is_settled=counts)
            )
            responses.append(make_response(rater, simulator, item, position))
    Assignment.objects.bulk_create(assignments)
    Response.objects.bulk_create(responses)
    field_items(study)


def simulated_ruling(rater: Participant) -> CheckRuling:
    return ruling_on(rater, [check for check in rater.study.spec.checks if check.is_simulated])


def deal_hands(study: Study, rng: Random) -> Iterator[list[Item]]:
    """Yield each rater's items, which are all of one condition. The conditions take turns."""
    conditions = by_condition(study.spec, study.items.order_by("position")).values()
    for hands in zip_longest(*(hands_from(items, study, rng) for items in conditions)):
        yield from filter(None, hands)


def hands_from(items: list[Item], study: Study, rng: Random) -> Iterator[list[Item]]:
    """No hand holds twins, and each item is dealt as often as it is to be rated."""
    twins: dict[str | int, list[Item]] = {}
    for item in items:
        twins.setdefault(item.scenario or item.pk, []).append(item)
    if study.spec.factors:  # twins are listed in one order, so a hand would otherwise hold a single cell of the design
        for versions in twins.values():
            rng.shuffle(versions)
    size = study.spec.items_per_rater
    rounds = list(zip_longest(*twins.values()))  # each has one twin of every scenario
    for one_of_each in rounds * study.spec.ratings_per_item:
        deck = [item for item in one_of_each if item]
        rng.shuffle(deck)
        for start in range(0, len(deck), size):
            yield deck[start : start + size]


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
        demographics=simulator.answer(study.demographics, pulls=draw_traits(study, rng)),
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
    rater.failed_checks = simulated_ruling(rater).excluded_by
    return rater


def draw_traits(study: Study, rng: Random) -> dict[str, float]:
    """How far one rater leans on each question of a scored scale, so that a scale's answers hang together."""
    pulls: dict[str, float] = {}
    for scale in scored_scales(study.spec.scales, study.demographics):
        trait = rng.gauss(0, TRAIT_SPREAD)
        pulls |= {one.key: -trait if one.key in scale.reversed_keys else trait for one in scale.variables}
    return pulls


def sides_shown(study: Study, *, is_swapped: bool) -> dict[str, list[str]]:
    """The option order of a response: for each preference, the pair's left and right column."""
    sides = study.spec.pair[::-1] if is_swapped else study.spec.pair
    return {question.key: sides for question in study.instrument.questions if question.compares_pair}


def make_response(rater: Participant, simulator: Simulator, item: Item, page_index: int) -> Response:
    is_swapped = bool(rater.study.spec.pair) and simulator.rng.random() < 0.5
    return Response(
        respondent=rater.respondent,
        item=item,
        answers=simulator.answer(rater.study.instrument, item),
        option_order=sides_shown(rater.study, is_swapped=is_swapped),
        language=rater.language,
        position=page_index + 1,
        seconds=rater.pages[page_index]["seconds"],
    )


def simulate_model(study: Study, simulator: Simulator, label: str, samples: int) -> None:
    require_simulation(study)
    ratings = []
    for item in study.items.order_by("position"):
        for sample in range(samples):
            answers = simulator.answer(study.instrument, item)
            sides = sides_shown(study, is_swapped=(item.position + sample) % 2 == 1)
            ratings.append(Rating(label, MODEL, item.key, item.scenario, sample, answers, option_order=sides))
    store_ratings(study, ratings)
    include_imported(study, {label})
