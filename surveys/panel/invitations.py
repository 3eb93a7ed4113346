"""Who is on a panel. The log knows each by a pseudonym alone."""

import secrets
import unicodedata
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from annotation.errors import BystanderError, quote
from annotation.limits import NAME_CHARACTERS
from annotation.links import site_url
from annotation.models import AuditEntry, Study
from annotation.privacy.erased_ids import remember_erased
from annotation.privacy.server_copies import discard_copies
from annotation.questions.spelling import storable
from annotation.studies.lifecycle import lock_study
from surveys.flow.entry import new_token
from surveys.models import Panelist, Participant
from surveys.panel.names import named, plain_name
from surveys.panel.sharing import share_out
from surveys.privacy.erasure import identifiers_are_due
from surveys.privacy.redacting import forget_names

MOST_PANELISTS = 200


def link_of(panelist: Panelist) -> str:
    return site_url() + panelist.get_absolute_url()


def require_panel(study: Study) -> None:
    if not study.spec.is_panel:
        raise BystanderError(f"The study {quote(study.slug)} has no panel. That takes mode: panel in its study file.")


def find_panelist(study: Study, name: str) -> Panelist:
    """The panelist with this name or pseudonym."""
    require_panel(study)
    panelist = study.panelists.filter(label=storable(name)).first() or named(study, name)
    if panelist:
        return panelist
    raise BystanderError(f"Nobody on the panel of {quote(study.slug)} is called {quote(name)}.")


@transaction.atomic
def invite(study: Study, names: Sequence[str], *, actor: str) -> list[Panelist]:
    """Adds raters to a panel, all of them or none, and gives each a share. Blank names are passed over."""
    require_panel(study)
    lock_study(study)
    if study.is_simulation:
        raise BystanderError("A simulation takes no real raters.")
    if identifiers_are_due(study, timezone.now()):
        due = study.spec.delete_identifiers_on
        raise BystanderError(f"Names are deleted from {due} on, so nobody can be invited. Move that date.")
    invited = []
    for name in checked_names(study, names):
        panelist = study.panelists.create(name=name, label=f"rater-{secrets.token_hex(5)}", token=new_token())
        log(panelist, "invited a rater", actor)
        invited.append(panelist)
    share_out(study)
    return invited


def checked_names(study: Study, given: Sequence[str]) -> list[str]:
    names = [name for name in (" ".join(storable(name).split()) for name in given) if name]
    if not names:
        raise BystanderError("Give at least one name.")
    taken = [plain_name(name) for name in study.panelists.values_list("name", flat=True)]
    if len(taken) + len(names) > MOST_PANELISTS:
        raise BystanderError(f"That would take the panel over the limit of {MOST_PANELISTS} raters.")
    for name in names:
        if len(name) > NAME_CHARACTERS:
            raise BystanderError(f"The name {quote(name)} is over the limit of {NAME_CHARACTERS} characters.")
        if any(unicodedata.category(character) == "Cc" for character in name):
            raise BystanderError(f"The name {quote(name)} holds a control character.")
        if plain_name(name) in taken:
            raise BystanderError(f"The panel would have {quote(name)} twice. Tell the two apart, or leave one out.")
        taken.append(plain_name(name))
    return names


@transaction.atomic
def revoke(panelist: Panelist, *, actor: str) -> None:
    """Ends a rater's link, and passes what they had left to the others. The answers that they gave still count.

    Someone who never consented is removed, name and all.
    """
    study = panelist.study
    lock_panelist(panelist)
    if panelist.revoked_at:
        return
    log(panelist, "revoked a rater", actor)
    panelist.revoked_at = timezone.now()
    if panelist.participant_id:
        panelist.save(update_fields=["revoked_at"])
    else:
        invitation = study.panelists.filter(pk=panelist.pk)
        forget_names(study, invitation)
        invitation.delete()
        remember_erased(study, [panelist.label])  # or an older archive would bring them back
        discard_copies(study)
    share_out(study)


@transaction.atomic
def renew_link(panelist: Panelist, *, actor: str) -> None:
    """Gives a rater a new link in place of their old one. Someone who was revoked is back on the panel."""
    lock_panelist(panelist)
    if panelist.participant and panelist.participant.outcome == Participant.Outcome.WITHDREW:
        raise BystanderError(f"{panelist} withdrew, and cannot start again.")
    log(panelist, "reinstated a rater" if panelist.revoked_at else "renewed a rater's link", actor)
    panelist.token, panelist.revoked_at = new_token(), None
    panelist.save(update_fields=["token", "revoked_at"])
    share_out(panelist.study)


def lock_panelist(panelist: Panelist) -> None:
    study = panelist.study
    lock_study(study)
    try:
        panelist.refresh_from_db()
    except Panelist.DoesNotExist:
        raise BystanderError(f"{panelist} is no longer on the panel.") from None
    panelist.study = study


def log(panelist: Panelist, action: str, actor: str) -> None:
    AuditEntry.objects.create(study=panelist.study, actor=actor, action=action, detail=panelist.label)


def pass_on_invitations(old: Study, new: Study) -> None:
    """Keeps the links that were sent out working, when a draft that nobody has joined is replaced."""
    if new.spec.is_panel:
        old.panelists.update(study=new)
        share_out(new)
