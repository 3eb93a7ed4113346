"""Signing in, and the page with a user's password and API tokens."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.contrib.auth.views import LoginView
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from annotation.accounts import sign_in
from annotation.accounts.tokens import PREFIX, create_token
from annotation.console.pages import ConsoleRequest, console_view, shows_a_secret
from annotation.console.repeated_forms import form_secret, is_repeat
from annotation.console.stale_forms import confirmation
from annotation.limits import NAME_CHARACTERS
from annotation.models import ApiToken


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": "That username and password do not match."}
    wait_seconds = 0

    def clean(self) -> dict[str, Any]:
        if self.errors or self.request is None:
            raise self.get_invalid_login_error()
        try:
            attempt = sign_in.begin_attempt(self.request, self.cleaned_data["username"])
        except sign_in.TooManyAttemptsError as error:
            self.wait_seconds = error.seconds
            raise ValidationError(str(error)) from None
        cleaned = super().clean()
        sign_in.clear_attempts(attempt)
        return cleaned


class SignInView(LoginView):
    template_name = "console/sign_in.html"
    form_class = SignInForm

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_valid(form)
        sign_in.remember_browser(response, form.get_user().get_username())
        return response

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_invalid(form)
        if isinstance(form, SignInForm) and form.wait_seconds:
            response.status_code, response["Retry-After"] = 429, str(form.wait_seconds)
        return response


class PasswordForm(PasswordChangeForm):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.fields["old_password"].widget.attrs.pop("autofocus")
        self.fields["new_password1"].help_text = "At least 10 characters, and not a common one."
        self.fields["new_password2"].help_text = ""


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=NAME_CHARACTERS)
    is_read_only = forms.BooleanField(label="Read only: it can change nothing and spend nothing", required=False)


def account_page(request: ConsoleRequest, **more: Any) -> HttpResponse:
    context = {
        "password_form": PasswordForm(request.user),
        "token_form": TokenForm(),
        "tokens": ApiToken.objects.filter(user=request.user).order_by("-pk"),
    }
    return render(request, "console/account.html", context | more)


@console_view
@require_safe
def account(request: ConsoleRequest) -> HttpResponse:
    return account_page(request)


@console_view
@require_POST
def change_password(request: ConsoleRequest) -> HttpResponse:
    form = PasswordForm(request.user, request.POST)
    if not form.is_valid():
        return account_page(request, password_form=form)
    update_session_auth_hash(request, form.save())
    messages.success(request, "Your password is changed, and your other browsers are signed out.")
    return redirect("account")


@console_view
@shows_a_secret
@require_POST
def new_token(request: ConsoleRequest) -> HttpResponse:
    form = TokenForm(request.POST)
    if not form.is_valid():
        return account_page(request, token_form=form)
    secret = PREFIX + form_secret(request)
    if not is_repeat(request):
        create_token(request.user, secret=secret, **form.cleaned_data)
    return account_page(request, secret=secret, is_repeat=is_repeat(request))


@console_view
@require_POST
def revoke_token(request: ConsoleRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(ApiToken, user=request.user, pk=pk)
    consequence = "Every script that uses it stops working, and it cannot be brought back."
    page = confirmation(request, f"Revoke the token “{token}”?", consequence, "Revoke", reverse("account"))
    if page:
        return page
    token.delete()
    messages.success(request, "That token no longer works.")
    return redirect("account")
