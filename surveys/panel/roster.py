"""How far each panelist has got. The console, the command and the API take it from here."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Max, Q

from annotation.errors import counted
from annotation.models import Respondent, Study
from surveys.models import AnswerVersion, Panelist, Participant
from surveys.panel.sharing import TO_DO, allotments_in, items_short_of_raters, serving
from surveys.privacy.erasure import erase_due_identifiers

STATES = ("invited", "rating", "finished", "revoked", "excluded", "withdrew")


@dataclass(frozen=True)
class RosterLine:
    panelist: Panelist
    answered: int = 0
    left: int = 0
    skipped: int = 0
    revised: int = 0  # items whose answers they have changed
    last_answer_at: datetime | None = None

    @property
    def total(self) -> int:
        return self.answered + self.left

    @property
    def state(self) -> str:
        """One of `STATES`."""
        participant = self.panelist.participant
        if participant and participant.outcome == Participant.Outcome.WITHDREW:
            return "withdrew"
        if self.panelist.revoked_at:
            return "revoked"
        if participant is None:
            return "invited"
        if participant.respondent.standing == Respondent.Standing.EXCLUDED:
            return "excluded"
        return "finished" if participant.outcome else "rating"

    @property
    def has_link(self) -> bool:
        return self.state not in ("revoked", "withdrew")


def roster(study: Study) -> list[RosterLine]:
    """Everyone on the panel, in the order in which they were invited."""
    erase_due_identifiers(study)
    shares = (
        allotments_in(study)
        .values("panelist")
        .annotate(
            answered=Count("pk", filter=Q(is_answered=True)),
            left=Count("pk", filter=TO_DO & Q(panelist__in=serving(study))),
            skipped=Count("pk", filter=Q(is_skipped=True)),
        )
    )
    versions = (
        AnswerVersion.objects.filter(response__respondent__study=study)
        .values("response__respondent")
        .annotate(revised=Count("pk", filter=Q(number=2)), last_answer_at=Max("saved_at"))
    )
    counts = {row.pop("panelist"): row for row in shares}
    activity = {row.pop("response__respondent"): row for row in map(dict, versions)}
    panelists = study.panelists.select_related("participant__respondent").order_by("pk")
    return [RosterLine(one, **counts.get(one.pk, {}), **activity.get(one.participant_id, {})) for one in panelists]


def shortage_warning(study: Study) -> str:
    """What to tell an owner whose panel is too small for its overlap. Otherwise empty."""
    short = items_short_of_raters(study)
    if not short:
        return ""
    twins = ", and no rater gets two twins" if study.items.exclude(scenario="").exists() else ""
    overlap = counted(study.spec.ratings_per_item, "rating")
    size = counted(serving(study).count(), "rater")
    return (
        f"{counted(short, 'item')} will not reach {overlap}: the panel has {size}{twins}. "
        "Invite more raters, or lower ratings_per_item."
    )
