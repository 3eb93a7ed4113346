"""From a study's rows to its dataset, and to what the report says about it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from analysis.data.dataset import Dataset, Group, Split
from analysis.data.demographics import rater_split
from analysis.planning.focus import run_labels
from analysis.report.choices import Choices
from analysis.report.metadata import ANOTHER_STUDY, Background
from annotation.errors import BystanderError, quote
from annotation.models import Respondent, Response, Study
from annotation.respondents.queries import (
    as_ratings,
    baseline_responses,
    count_by_standing,
    funnel_paragraph,
    included_responses,
    model_facts,
    people,
    source_descriptions,
)
from annotation.respondents.ratings import HUMAN, Rating

MOST_GROUPS = 30
PLATFORMS = {"link": "a link", "prolific": "Prolific", "sona": "Sona", "connect": "CloudResearch Connect"}


def load(study: Study, choices: Choices) -> tuple[Dataset, Background]:
    facts = model_facts(study)
    staying = people(study).filter(has_left=False)
    included = staying.filter(standing=Respondent.Standing.INCLUDED)
    demographics = dict(included.values_list("label", "demographics"))
    dataset = Dataset(
        study.spec,
        as_ratings(included_responses(study).filter(respondent__has_left=False)),
        visitors=(rating for other in choices.other_studies for rating in visitors_from(other, study)),
        baseline=choices.baseline,
        pool_cohorts=choices.pool_cohorts,
        model_groups={label: one.group for label, one in facts.items() if not one.is_advice},
    )
    raters = {dataset.rater_labels[rater] for rater in dataset.people.rater}
    by_raters = [
        rater_split(question, demographics, raters)
        for key in study.spec.splits.raters
        for question in study.demographics.families().get(key, [])
    ]
    dataset.splits = [split for split in (*item_splits(study, dataset.item_keys), *by_raters) if len(split.groups) > 1]
    excluded = Response.objects.filter(respondent__in=staying.filter(standing=Respondent.Standing.EXCLUDED))
    return dataset, Background(
        origin=origin(study, dataset, set(included.filter(is_imported=True).values_list("label", flat=True)) & raters),
        funnel=funnel_paragraph(study),
        descriptions=describe(study),
        facts=facts,
        demographic_questions=study.demographics,
        demographics=demographics,
        excluded=list(as_ratings(excluded)),
        item_texts=lambda keys: dict(study.items.filter(key__in=keys).values_list("key", "text")),
        runs=run_labels(study),
        item_count=study.items.count(),
    )


def visitors_from(other: Study, study: Study) -> Iterator[Rating]:
    """Another study's people, on the items and variables that both studies have."""
    name = quote(other.slug)
    if other.pk == study.pk:
        raise BystanderError(f"{name} is the study itself. Name another study to compare it with.")
    if other.is_simulation != study.is_simulation:
        raise BystanderError(f"Only one of {quote(study.slug)} and {name} is a simulation, so they cannot be compared.")
    theirs = other.instrument.variables
    keys = [
        k
        for k, v in study.instrument.variables.items()
        if v.options and k in theirs and set(theirs[k].values) == set(v.values)
    ]
    if not keys:
        raise BystanderError(f"The study {name} has no question with the same key and options as one of this study’s.")
    scenarios, responses = (
        dict(study.items.values_list("key", "scenario")),
        baseline_responses(other).filter(respondent__has_left=False),
    )
    ratings = [rating for rating in as_ratings(responses) if rating.item in scenarios]
    if not ratings:
        raise BystanderError(f"No included rater of {name} answered an item with the same id as one of this study’s.")
    is_one = other.spec.pool_cohorts or len({rating.cohort for rating in ratings}) == 1
    for rating in ratings:
        yield replace(
            rating,
            respondent=f"{other.slug}\0{rating.respondent}",  # no label holds a NUL, so no two raters merge
            scenario=scenarios[rating.item],
            answers={key: rating.answers.get(key) for key in keys},
            cohort=other.slug if is_one or not rating.cohort else f"{other.slug}/{rating.cohort}",
        )


def item_splits(study: Study, keys: Sequence[str]) -> list[Split]:
    """A column that the items lack is passed over, and so is one with too many values to group by."""
    members: dict[str, dict[str, set[str]]] = {name.casefold(): {} for name in study.spec.splits.items}
    answered = set(keys)
    for key, columns in study.items.values_list("key", "columns").iterator() if members else ():
        for name, groups in members.items():
            if key in answered and columns.get(name):
                groups.setdefault(columns[name], set()).add(key)
    return [
        Split(
            f"the item’s {name}", "items", [Group(f"{name}={value}", value, groups[value]) for value in sorted(groups)]
        )
        for name, groups in members.items()
        if len(groups) <= MOST_GROUPS
    ]


def origin(study: Study, dataset: Dataset, imported: set[str]) -> str:
    if any("\0" in dataset.rater_labels[rater] for rater in dataset.people.rater[:1]):
        return ANOTHER_STUDY
    recruited = f"recruited through {PLATFORMS[study.spec.recruitment.source]}"
    if len(imported) == dataset.people.rater_count:
        return "whose ratings were imported"
    return f"{len(imported):,} of them imported and the rest {recruited}" if imported else recruited


def describe(study: Study) -> dict[str, str]:
    counts = count_by_standing(study)
    descriptions = {HUMAN: f"Left out: {counts['excluded']:,} excluded and {counts['pending']:,} not yet finished."}
    runs = source_descriptions(study)
    for model in study.respondents.filter(kind=Respondent.Kind.MODEL):
        made = (
            "Not a real run: these answers are part of the simulation." if study.is_simulation else "Imported answers."
        )
        exclusion = f" Excluded ({model.reasons_text})." if model.standing == Respondent.Standing.EXCLUDED else ""
        descriptions[model.label] = runs.get(model.label, made) + exclusion
    return descriptions
