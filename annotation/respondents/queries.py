"""Who a study's respondents are and what they said, for the exports and the analysis."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, QuerySet
from django.dispatch import Signal

from annotation.models import Respondent, Response, Study
from annotation.respondents.model_facts import ModelFacts as ModelFacts
from annotation.respondents.ratings import Rating

# Sent with `study`. A receiver returns {source label: sentence on how its answers came about}.
describe_sources = Signal()
# Sent with `study`. A receiver returns {source label: ModelFacts}.
describe_models = Signal()
# Sent with `study`. A receiver returns a paragraph on who entered, and how many each rule left out.
describe_funnel = Signal()


def people(study: Study) -> QuerySet[Respondent]:
    """Neither models nor a researcher's trials."""
    return study.respondents.exclude(kind__in=[Respondent.Kind.MODEL, Respondent.Kind.TRIAL])


def count_by_standing(study: Study) -> dict[str, int]:
    counts = people(study).values_list("standing").annotate(Count("pk"))
    return dict.fromkeys(Respondent.Standing.values, 0) | dict(counts)


def included_responses(study: Study) -> QuerySet[Response]:
    return Response.objects.filter(respondent__study=study, respondent__standing=Respondent.Standing.INCLUDED)


def baseline_responses(study: Study) -> QuerySet[Response]:
    return included_responses(study).exclude(respondent__kind=Respondent.Kind.MODEL)


def as_ratings(responses: QuerySet[Response]) -> Iterator[Rating]:
    rows = responses.values_list(
        "respondent__label",
        "respondent__kind",
        "item__key",
        "item__scenario",
        "sample",
        "answers",
        "respondent__cohort",
    )
    return (Rating(*row) for row in rows.iterator())


def included_ratings(study: Study) -> Iterator[Rating]:
    return as_ratings(included_responses(study).order_by("respondent_id", "item_id", "sample"))


def source_descriptions(study: Study) -> dict[str, str]:
    replies: list[tuple[Any, Any]] = describe_sources.send(Study, study=study)
    return {label: sentence for _, descriptions in replies for label, sentence in descriptions.items()}


def model_facts(study: Study) -> dict[str, ModelFacts]:
    replies: list[tuple[Any, Any]] = describe_models.send(Study, study=study)
    return {label: facts for _, by_label in replies for label, facts in by_label.items()}


def funnel_paragraph(study: Study) -> str:
    replies: list[tuple[Any, Any]] = describe_funnel.send(Study, study=study)
    return " ".join(paragraph for _, paragraph in replies)
