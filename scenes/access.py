"""Who may see a run, and who may steer it."""

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet

from annotation.accounts.roles import is_administrator, may_create_studies, owned_studies, studies_of
from scenes.models import SceneRun


def runs_of(user: User) -> QuerySet[SceneRun]:
    """The runs that a user may see: their own, and the seats of their studies, whoever made those."""
    runs = SceneRun.objects.select_related("ledger", "study")
    if is_administrator(user):
        return runs
    own = SceneRun.objects.filter(starters=user, study=None).values("pk")
    return runs.filter(Q(pk__in=own) | Q(study__in=studies_of(user)))


def may_steer(user: User, run: SceneRun) -> bool:
    """Whether a user who can see a run may also pause, resume or audit it."""
    if run.study_id:
        return owned_studies(user).filter(pk=run.study_id).exists()
    return may_create_studies(user)


def require_steering(user: User, run: SceneRun) -> None:
    if not may_steer(user, run):
        raise PermissionDenied("This can spend money, so it needs an administrator or the owner of a study.")
