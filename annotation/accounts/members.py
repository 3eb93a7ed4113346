"""A study's members, and the links by which they join. Every change is logged."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.accounts.roles import role_in
from annotation.errors import BystanderError
from annotation.models import AuditEntry, Invitation, Membership, Role, Study
from annotation.models.access import digest_of

INVITATION_LIFE = timedelta(days=7)
SPENT = "This invitation has been used, was withdrawn or has expired. Ask an owner of the study for a new one."


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now())


@transaction.atomic
def invite(study: Study, role: Role, *, by: User, note: str = "", secret: str = "") -> str:
    """Makes an invitation. Returns its link's secret, which is random unless given and cannot be looked up again."""
    secret = secret or secrets.token_urlsafe(24)
    invitation = study.invitations.create(
        role=role, note=note, digest=digest_of(secret), invited_by=by, expires_at=timezone.now() + INVITATION_LIFE
    )
    AuditEntry.objects.create(study=study, actor=by.username, action="invitation made", detail=str(invitation))
    return secret


@transaction.atomic
def withdraw_invitation(invitation: Invitation, *, actor: str) -> None:
    invitation.delete()
    AuditEntry.objects.create(
        study=invitation.study, actor=actor, action="invitation withdrawn", detail=str(invitation)
    )


def find_invitation(secret: str) -> Invitation:
    """The open invitation with this secret. It stops working when its maker stops being an owner."""
    invitation = open_invitations().filter(digest=digest_of(secret)).select_related("study", "invited_by").first()
    if invitation is None or role_in(invitation.invited_by, invitation.study) != Role.OWNER:
        raise BystanderError(SPENT)
    return invitation


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> None:
    """Gives the user the invitation's role, and spends the link.

    Someone who has the role already leaves the link for the person whom it was meant for.
    """
    study, role = invitation.study, role_in(user, invitation.study)
    if role and role.covers(Role(invitation.role)):
        return
    deleted, _ = open_invitations().filter(pk=invitation.pk).delete()
    if not deleted:
        raise BystanderError(SPENT)
    Membership.objects.update_or_create(study=study, user=user, defaults={"role": invitation.role})
    detail = f"as {invitation}, invited by {invitation.invited_by}"
    AuditEntry.objects.create(study=study, actor=user.username, action="joined", detail=detail)


@transaction.atomic
def set_role(membership: Membership, role: Role | None, *, actor: str) -> None:
    """Changes a member's role, or with None removes them.

    A study is never left without an owner, since administrators own them all.
    """
    if role == membership.role:
        return
    if role:
        membership.role = role
        membership.save(update_fields=["role"])
        action, detail = "role changed", f"{membership.user}: {role}"
    else:
        membership.delete()
        action, detail = "member removed", str(membership.user)
    AuditEntry.objects.create(study=membership.study, actor=actor, action=action, detail=detail)
