"""The console's page for a panel: who is on it, how far each has got, and their links."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.console.pages import ConsoleRequest, owner_view
from annotation.console.stale_forms import confirmation, require_unchanged
from annotation.errors import BystanderError, counted
from annotation.models import Role, Study
from annotation.studies.lifecycle import lock_study
from surveys.models import Panelist
from surveys.panel.invitations import invite, link_of, renew_link, revoke
from surveys.panel.roster import roster, shortage_warning


def panel_context(request: ConsoleRequest, study: Study) -> dict[str, object]:
    """Only an owner's page gets the names and the links."""
    rows = []
    for line in roster(study):
        private = {"name": line.panelist.name, "link": link_of(line.panelist)} if request.role == Role.OWNER else {}
        rows.append({"line": line, "state": link_state(line.panelist), **private})
    return {"study": study, "panel_rows": rows, "shortage": shortage_warning(study) if rows else ""}


def link_state(panelist: Panelist) -> list[object]:
    """What an owner sees of a rater's link, and must see again if it changes before they act."""
    return [panelist.token, bool(panelist.revoked_at)]


@owner_view
@require_POST
def invite_raters(request: ConsoleRequest, study: Study) -> HttpResponse:
    names = request.POST.get("names", "")
    try:
        invited = invite(study, names.splitlines(), actor=request.user.get_username())
    except BystanderError as error:
        context = panel_context(request, study) | {"error": str(error), "names": names}
        return render(request, "panel/console.html", context)
    messages.success(request, f"Invited {counted(len(invited), 'rater')}. Send each their own link.")
    return redirect("recruitment", study.slug)


@owner_view
@require_POST
def revoke_rater(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    panelist = get_object_or_404(study.panelists, pk=pk)
    kept = (
        "Their answers still count." if panelist.participant_id else "They never consented, so their name is deleted."
    )
    consequence = f"Their link stops working, and the items that they have left pass to the others. {kept}"
    question = confirmation(request, f"Revoke {panelist.name or panelist}?", consequence, "Revoke")
    if question:
        return question
    try:
        revoke(panelist, actor=request.user.get_username())
    except BystanderError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f"{panelist} is revoked.")
    return redirect("recruitment", study.slug)


@owner_view
@require_POST
def renew_rater_link(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    panelist = get_object_or_404(study.panelists, pk=pk)
    if not panelist.revoked_at:
        consequence = "The link that they have stops working. Their answers and their items stay theirs."
        question = confirmation(
            request, f"Give {panelist.name or panelist} a new link?", consequence, "Make a new link"
        )
        if question:
            return question
    try:
        with transaction.atomic():
            lock_study(study)
            panelist = get_object_or_404(study.panelists, pk=pk)
            require_unchanged(request, link_state(panelist), f"The link of {panelist}")
            renew_link(panelist, actor=request.user.get_username())
    except BystanderError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f"{panelist} has a new link. Send it to them.")
    return redirect("recruitment", study.slug)
