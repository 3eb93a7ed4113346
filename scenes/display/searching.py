"""Finding episodes by the words that their table shows."""

from collections.abc import Mapping

from django.db.models import Case, CharField, F, Q, QuerySet, Value, When
from django.db.models.functions import Cast, Concat

from annotation.console.pages import matching
from scenes.display.progress import HAS_OUTCOME, OUTCOMES
from scenes.models import Episode
from scenes.scenarios.taxonomy import Taxonomy

PARTS = ("event", "norm", "elicitor", "sanction")
PERSON = "assignment__participant__respondent"


def episodes_matching(episodes: QuerySet[Episode], taxonomy: Taxonomy, words: str) -> QuerySet[Episode]:
    """Finds episodes by what their table shows, and by the taxonomy's keys."""
    shown = {
        "title": Concat(Value("Episode "), Cast(F("number") + 1, CharField())),
        "outcome_label": label_where({OUTCOMES[outcome]: condition for outcome, condition in HAS_OUTCOME.items()}),
        "precedent_label": label_where({"after a precedent": Q(precedent=True)}),
    }
    for part in PARTS:
        entries = getattr(taxonomy, f"{part}s")
        shown[f"{part}_label"] = label_where({f"{entry.label} {key}": Q((part, key)) for key, entry in entries.items()})
    return matching(episodes.alias(**shown), words, *shown, f"{PERSON}__label", f"{PERSON}__standing")


def label_where(conditions: Mapping[str, Q]) -> Case:
    """An expression that gives a row the label of the first condition that it meets."""
    cases = [When(condition, then=Value(label)) for label, condition in conditions.items()]
    return Case(*cases, default=Value(""))
