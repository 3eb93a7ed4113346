"""The pages on which owners invite and manage members, and on which an invitation is accepted."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from annotation.accounts import members
from annotation.accounts.roles import role_in
from annotation.accounts.sign_in import remember_browser
from annotation.console.pages import ConsoleRequest, owner_view, page_of, searched, shows_a_secret, study_view
from annotation.console.repeated_forms import form_secret, is_repeat
from annotation.console.stale_forms import StalePageError, confirmation, require_unchanged
from annotation.errors import BystanderError
from annotation.limits import NAME_CHARACTERS
from annotation.links import site_url
from annotation.models import Invitation, Membership, Role, Study


class InvitationForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices)
    note = forms.CharField(label="For whom (optional)", max_length=NAME_CHARACTERS, required=False)


def members_page(request: ConsoleRequest, study: Study, **more: Any) -> HttpResponse:
    memberships = study.memberships.filter(user__is_staff=False).select_related("user").order_by("user__username")
    context = {
        "study": study,
        "page": page_of(request, searched(request, memberships, "user__username", "role")),
        "administrators": User.objects.filter(is_staff=True, is_active=True).order_by("username"),
        "invitations": members.open_invitations().filter(study=study).select_related("invited_by").order_by("-pk"),
        "roles": Role.choices,
        "form": InvitationForm(),
    }
    return render(request, "console/members.html", context | more)


@study_view
@require_safe
def member_list(request: ConsoleRequest, study: Study) -> HttpResponse:
    return members_page(request, study)


@owner_view
@shows_a_secret
@require_POST
def invite(request: ConsoleRequest, study: Study) -> HttpResponse:
    form = InvitationForm(request.POST)
    if not form.is_valid():
        return members_page(request, study, form=form)
    secret, role = form_secret(request), Role(form.cleaned_data["role"])
    if not is_repeat(request):
        members.invite(study, role, by=request.user, note=form.cleaned_data["note"], secret=secret)
    link = site_url() + reverse("invitation", args=[secret])
    return members_page(request, study, link=link, is_repeat=is_repeat(request))


@owner_view
@require_POST
def withdraw_invitation(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    invitation = get_object_or_404(study.invitations, pk=pk)
    back = reverse("members", args=[study.slug])
    consequence = "Whoever has the link can then not join with it."
    page = confirmation(request, f"Withdraw the invitation as {invitation}?", consequence, "Withdraw", back)
    if page:
        return page
    members.withdraw_invitation(invitation, actor=request.user.username)
    messages.success(request, "That link no longer works.")
    return redirect("members", study.slug)


@owner_view
@require_POST
def change_member(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    with transaction.atomic():
        membership = get_object_or_404(study.memberships.select_for_update(), pk=pk)
        try:
            require_unchanged(request, membership.role, f"The role of {membership.user}")
        except StalePageError as error:
            messages.error(request, str(error))
        else:
            page = question_before_change(request, membership)
            if page:
                return page
            apply_change(request, membership)
    return redirect("members", study.slug) if role_in(request.user, study) else redirect("studies")


def question_before_change(request: ConsoleRequest, membership: Membership) -> HttpResponse | None:
    back = reverse("members", args=[membership.study.slug])
    if "remove" in request.POST:
        consequence = "They lose access to this study at once, and need a new invitation to come back."
        return confirmation(request, f"Remove {membership.user}?", consequence, "Remove", back)
    if membership.user == request.user and request.POST.get("role") != Role.OWNER:
        consequence = "Only another owner or an administrator can give it back."
        return confirmation(request, "Give up your owner role?", consequence, "Give it up", back)
    return None


def apply_change(request: ConsoleRequest, membership: Membership) -> None:
    role = request.POST.get("role", "")
    if "remove" in request.POST:
        members.set_role(membership, None, actor=request.user.username)
        messages.success(request, f"{membership.user} is no longer a member.")
    elif role in Role.values:
        members.set_role(membership, Role(role), actor=request.user.username)
        messages.success(request, f"{membership.user} now has the {role} role.")
    else:
        messages.error(request, "Choose a role.")


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def invitation_page(request: HttpRequest, secret: str) -> HttpResponse:
    """Shows an invitation, and accepts it on a POST. So a mail program's preview of the link does not spend it."""
    form: UserCreationForm[User] = UserCreationForm(request.POST if request.method == "POST" else None)
    form.fields["username"].help_text = "The study’s log will name you by it."
    form.fields["password1"].help_text = "At least 10 characters, and not a common one."
    form.fields["password2"].help_text = ""
    try:
        invitation = members.find_invitation(secret)
        if request.method == "POST":
            response = join(request, invitation, form)
            if response:
                return response
    except BystanderError as error:
        return render(request, "console/invitation.html", {"error": str(error)}, status=404)
    return render(request, "console/invitation.html", {"invitation": invitation, "form": form})


def join(request: HttpRequest, invitation: Invitation, form: "UserCreationForm[User]") -> HttpResponse | None:
    response = redirect(invitation.study)
    if isinstance(request.user, User):
        members.accept_invitation(invitation, request.user)
        return response
    if not form.is_valid():
        return None
    user = form.save(commit=False)  # hashing takes a while, so it stays out of the transaction
    try:
        with transaction.atomic():
            user.save()
            members.accept_invitation(invitation, user)
    except IntegrityError:
        form.add_error("username", "A user with that username already exists.")
        return None
    login(request, user)
    remember_browser(response, user.username)
    return response
