import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.db.models import F
from django.test import Client
from django.urls import reverse

from annotation.accounts import sign_in
from annotation.accounts.tokens import use_token
from annotation.models import ApiToken, Invitation, Membership, Role, SignInAttempt
from tests.support.console import client_of, member

PASSWORD = "a long enough password"
NEW_ACCOUNT = {"username": "newcomer", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture
def owner(study):
    return member(study, Role.OWNER, "olga")


@pytest.fixture
def link(owner):
    page = client_of(owner).post(reverse("invite", args=["office"]), {"role": "reviewer", "note": "Noor"})
    return re.search(r"/console/join/[\w-]+/", page.text)[0]


def roles():
    return dict(Membership.objects.values_list("user__username", "role"))


def test_an_invitation_makes_an_account_and_works_once(study, link, client):
    assert link.split("/")[-2] not in str(list(Invitation.objects.values()))
    assert "olga invites you" in client.get(link).text

    page = client.post(link, NEW_ACCOUNT, follow=True)

    assert (page.status_code, page.request["PATH_INFO"]) == (200, study.get_absolute_url())
    assert (roles()["newcomer"], User.objects.get(username="newcomer").is_staff) == ("reviewer", False)
    assert study.audit_entries.get(action="joined").detail == "as reviewer (Noor), invited by olga"
    assert Client().post(link, NEW_ACCOUNT | {"username": "second"}).status_code == 404
    assert not User.objects.filter(username="second").exists()


@pytest.mark.parametrize("wrong", [{"username": "OLGA"}, {"password1": "short", "password2": "short"}])
def test_a_refused_account_does_not_spend_the_link(link, client, wrong):
    assert 'role="alert"' in client.post(link, NEW_ACCOUNT | wrong).text
    assert (User.objects.count(), Invitation.objects.count()) == (1, 1)


def test_an_invitation_raises_a_role_and_never_lowers_one(study, link, owner):
    client_of(owner).post(link)
    client_of(member(study, Role.VIEWER, "vic")).post(link)

    assert roles() == {"olga": "owner", "vic": "reviewer"}


@pytest.mark.parametrize("end", ["expires", "is withdrawn", "loses its maker"])
def test_an_invitation_ends(link, owner, client, end):
    if end == "expires":
        Invitation.objects.update(expires_at=F("expires_at") - timedelta(days=7))
    elif end == "is withdrawn":
        client_of(owner).post(reverse("invitation-withdraw", args=["office", Invitation.objects.get().pk]))
    else:
        Membership.objects.update(role=Role.VIEWER)

    assert client.post(link, NEW_ACCOUNT).status_code == 404


def test_an_owner_changes_a_role_and_removes_a_member(study, owner):
    user = member(study, Role.VIEWER, "vic")
    url = reverse("member", args=["office", user.memberships.get().pk])

    client_of(owner).post(url, {"role": "reviewer"})
    assert roles()["vic"] == "reviewer"
    client_of(owner).post(url, {"role": "reviewer", "remove": ""})
    assert client_of(user).get(study.get_absolute_url()).status_code == 403
    assert list(study.audit_entries.filter(actor="olga").order_by("pk").values_list("action", "detail")) == [
        ("role changed", "vic: reviewer"),
        ("member removed", "vic"),
    ]


def test_the_list_shows_only_ones_own_studies(study, make_study):
    make_study(slug="other")

    page = client_of(member(study, Role.VIEWER)).get(reverse("studies"))

    assert (list(page.context["page"]), "New study" in page.text) == ([study], False)


@pytest.fixture
def ada(db):
    return User.objects.create_user("ada", password=PASSWORD)


def attempt(password, username="ada", client=None):
    return (client or Client()).post(reverse("sign-in"), {"username": username, "password": password})


def test_guesses_are_limited_for_a_while_and_even_the_right_password_waits(ada):
    assert [attempt("wrong").status_code for _ in range(6)] == [200] * 5 + [429]

    refusal = attempt(PASSWORD)
    assert (refusal.status_code, "Try again in 15 minutes" in refusal.text) == (429, True)
    assert 800 < int(refusal["Retry-After"]) <= 900
    SignInAttempt.objects.update(created_at=F("created_at") - sign_in.WINDOW)
    assert attempt(PASSWORD).status_code == 302


def test_guessing_across_usernames_is_limited_but_locks_no_known_browser_out(ada, client, monkeypatch):
    monkeypatch.setattr(sign_in, "IN_ALL", 7)
    attempt(PASSWORD, client=client)
    client.post(reverse("sign-out"))

    names = ["ada"] * 5 + ["b", "c", "d"]
    assert [attempt("wrong", name).status_code for name in names] == [200] * 7 + [429]
    assert attempt("wrong", "e", client).status_code == 429  # the cookie is for one username
    assert attempt(PASSWORD, client=client).status_code == 302


def test_an_attempt_stores_no_address_and_no_username(db):
    attempt("wrong", "my-password-in-the-wrong-box")

    assert not re.search("127.0.0.1|wrong", str(SignInAttempt.objects.values().get()))


@pytest.mark.race
def test_guesses_sent_all_at_once_are_limited_too(transactional_db):
    def guess(_):
        try:
            return attempt("wrong").status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(12) as pool:
        assert sorted(pool.map(guess, range(12))) == [200] * 5 + [429] * 7


def test_changing_the_password_signs_out_other_browsers(ada):
    here, elsewhere, new = client_of(ada), client_of(ada), "another long password"
    change = {"old_password": PASSWORD, "new_password1": new, "new_password2": new}

    assert "entered incorrectly" in here.post(reverse("password"), change | {"old_password": "x"}).text
    here.post(reverse("password"), change)

    assert [client.get(reverse("account")).status_code for client in (here, elsewhere)] == [200, 302]
    assert attempt(new).status_code == 302


def test_a_token_is_shown_once_stored_hashed_and_revoked_only_by_its_user(ada, admin_client):
    secret = client_of(ada).post(reverse("tokens"), {"name": "R"}).context["secret"]
    revoke = reverse("token-revoke", args=[ApiToken.objects.get().pk])

    assert secret not in client_of(ada).get(reverse("account")).text + str(ApiToken.objects.values().get())
    assert admin_client.post(revoke).status_code == 404
    assert use_token(secret).user == ada
    client_of(ada).post(revoke)
    assert use_token(secret) is None
