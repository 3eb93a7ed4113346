"""The lookups that every rater's page makes. Django takes far longer to build their SQL than the database to run it,
so each is built once."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from django.db.models import Expression, F, Model, Q, QuerySet
from django.http import Http404

from annotation.models import Item, Study
from surveys.models import Participant, Quota

Row = TypeVar("Row", bound=Model)

STUDY_FIELDS = ("id", "slug", "spec_json", "state", "is_simulation")  # in the model's order


class Argument(Expression):
    """Stands in a query for a value that comes later."""

    def __init__(self, index: int) -> None:
        super().__init__()
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


def prepared(query: Callable[..., QuerySet[Row]]) -> Callable[..., Row | None]:
    """The first row of `query`, for arguments that are plain text or numbers."""

    @cache
    def build(count: int) -> tuple[type[Row], str, tuple[Any, ...]]:
        rows = query(*map(Argument, range(count)))[:1]
        return rows.model, *rows.query.sql_with_params()

    def first(*arguments: str | int) -> Row | None:
        model, sql, slots = build(len(arguments))
        values = [arguments[slot.index] if isinstance(slot, Argument) else slot for slot in slots]
        return next(iter(model._base_manager.raw(sql, values)), None)

    return first


@prepared
def study_named(slug: Argument) -> QuerySet[Study]:
    return Study.objects.filter(slug=slug)


@prepared
def item_at(study_id: Argument, position: Argument) -> QuerySet[Item]:
    return Item.objects.filter(study=study_id, position=position)


@prepared
def participant_known_as(study_id: Argument, external_id: Argument) -> QuerySet[Participant]:
    # The last part repeats the unique index's condition, without which SQLite would not use it.
    return Participant.objects.filter(Q(study=study_id, external_id=external_id) & ~Q(external_id="")).only(
        "study", "token"
    )


@prepared
def participant_holding(token: Argument) -> QuerySet[Participant]:
    beside = {f"of_study_{name}": F(f"study__{name}") for name in STUDY_FIELDS}
    rows = Participant.objects.filter(token=token).defer("consent_wording")
    return rows.annotate(**beside, of_respondent_has_left=F("respondent__has_left"))


@prepared
def quota_under(study_id: Argument, cohort: Argument, taken: Argument) -> QuerySet[Quota]:
    return Quota.objects.filter(study=study_id, cohort=cohort, taken__lt=taken).only("pk")


def participant_at(slug: str, token: str) -> tuple[Participant, bool]:
    """With their study, and whether they have withdrawn or returned it."""
    participant = participant_holding(token)
    if participant is None or vars(participant)["of_study_slug"] != slug:
        raise Http404
    row = vars(participant)
    participant.study = Study.from_db(participant._state.db, STUDY_FIELDS, [row[f"of_study_{n}"] for n in STUDY_FIELDS])
    participant.study.is_simulation = bool(participant.study.is_simulation)  # SQLite gives 0 or 1
    return participant, bool(row["of_respondent_has_left"])
