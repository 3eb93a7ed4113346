"""The answers that reviewers have set as the reference, for the analysis and the exports."""

from django.db.models import Max, QuerySet

from annotation.models import Adjudication, Study


def rulings_in_force(study: Study) -> QuerySet[Adjudication]:
    """The latest ruling on each question of each item, of those that are not undone."""
    kept = study.adjudications.filter(undone_at=None)
    return kept.filter(pk__in=kept.values("item", "question").annotate(latest=Max("pk")).values("latest"))


def adjudicated(study: Study) -> dict[tuple[str, str], str]:
    """Each value that a reviewer has set, by its item's key and its variable's."""
    values = {}
    for item_key, answers in rulings_in_force(study).order_by("pk").values_list("item__key", "answers"):
        for variable_key, value in answers.items():
            values[item_key, variable_key] = value
    return values
