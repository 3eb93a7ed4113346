"""Who may do what to a study. An administrator (a staff account) owns every study."""

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import JSONField, QuerySet
from django.db.models.functions import Cast

from annotation.errors import BystanderError, quote
from annotation.models import Job, Membership, Role, Study

Visitor = AbstractBaseUser | AnonymousUser


def is_administrator(user: Visitor) -> bool:
    return user.is_active and getattr(user, "is_staff", False)


def memberships_of(user: Visitor) -> QuerySet[Membership]:
    return Membership.objects.filter(user_id=user.pk) if user.is_active else Membership.objects.none()


def role_in(user: Visitor, study: Study) -> Role | None:
    if is_administrator(user):
        return Role.OWNER
    role = memberships_of(user).filter(study=study).values_list("role", flat=True).first()
    return Role(role) if role else None


def require_role(user: Visitor, study: Study, least: Role) -> Role:
    """The user's role, or PermissionDenied if it is below `least`."""
    role = role_in(user, study)
    if role is None:
        raise PermissionDenied("You are not a member of this study. One of its owners can invite you.")
    if not role.covers(least):
        raise PermissionDenied(f"This needs the {least} role, and yours in this study is {role}.")
    return role


def studies_of(user: Visitor) -> QuerySet[Study]:
    """The studies in which the user has a role. They can be filtered by a key of their file, as in `file__title`."""
    studies: QuerySet[Study] = Study.objects.alias(file=Cast("spec_json", JSONField()))
    return studies if is_administrator(user) else studies.filter(pk__in=memberships_of(user).values("study"))


def owned_studies(user: Visitor) -> QuerySet[Study]:
    if is_administrator(user):
        return Study.objects.all()
    return Study.objects.filter(pk__in=memberships_of(user).filter(role=Role.OWNER).values("study"))


def may_create_studies(user: Visitor) -> bool:
    """Whether the user may add a study. Its maker owns it and can spend this install's keys, so a guest may not."""
    return is_administrator(user) or owned_studies(user).exists()


def require_creator(user: Visitor) -> None:
    if not may_create_studies(user):
        raise PermissionDenied("Only an administrator or the owner of a study can add a study.")


def require_earlier_studies(user: Visitor, slugs: set[str]) -> None:
    """Refuses a study file that names studies which the user does not own.

    Looking up a study's participants tells who took part in it, which only its owners may know.
    """
    foreign = Study.objects.filter(slug__in=slugs).exclude(pk__in=owned_studies(user)).order_by("slug").first()
    if foreign:
        raise BystanderError(f"Only an owner of {quote(foreign.slug)} can name it in a duplicate check or a blocklist.")


def require_job_access(user: Visitor, job: Job) -> Role | None:
    """Raises PermissionDenied unless the user may see the job. Returns their role in its study, if it has one."""
    if job.study:
        return require_role(user, job.study, Role(job.role))
    if not (is_administrator(user) or (user.is_active and job.user_id == user.pk)):
        raise PermissionDenied("Someone else started this job.")
    return None
