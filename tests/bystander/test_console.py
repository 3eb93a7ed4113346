import pytest
from django.urls import get_resolver, reverse

from runs.models import Attempt
from runs.providers import model_settings
from runs.starting import prepare_run
from tests.support.raters import Rater
from tests.support.studies import COMMENT, HOSTILE

OPEN_TO_ALL = {"entry", "step", "sign-in", "sign-out"}


@pytest.fixture
def console_urls(make_study):
    """Every named route but the public ones, so that a new one is covered without being listed."""
    study = make_study(title=HOSTILE, questions=[COMMENT])
    rater = Rater(study).finish({"comment": HOSTILE}).respondent
    run = prepare_run(study, model_settings(f"openai:{HOSTILE}", "http://localhost:1"), limit=1, samples=1)
    attempt = Attempt.objects.create(
        sample=run.samples.get(), request=[HOSTILE], reply=HOSTILE, error=HOSTILE, seconds=0
    )
    keys = {"participant": rater.pk, "run": run.pk, "attempt": attempt.pk}
    urls = {}
    for name, (((_, parameters), *_), *_) in get_resolver().reverse_dict.items():
        if isinstance(name, str) and name not in OPEN_TO_ALL:
            values = {"slug": "office", "verb": "pause", "table": "ratings", "pk": keys.get(name)}
            urls[name] = reverse(name, kwargs={parameter: values[parameter] for parameter in parameters})
    assert len(urls) >= 11
    return urls


def test_a_visitor_is_sent_to_sign_in(console_urls, client):
    for url in console_urls.values():
        assert client.get(url)["Location"] == client.post(url)["Location"] == f"/console/sign-in/?next={url}"


def test_a_user_who_is_not_an_admin_is_refused(console_urls, client, django_user_model):
    client.force_login(django_user_model.objects.create_user("outsider"))

    assert {method(url).status_code for url in console_urls.values() for method in (client.get, client.post)} == {403}


def test_an_admin_gets_every_page_and_text_stays_text(console_urls, admin_client):
    assert admin_client.get(console_urls.pop("study-state")).status_code == 405
    for url in console_urls.values():
        response = admin_client.get(url)

        assert response.status_code == 200
        assert response.streaming or ("&lt;script&gt;" in response.text and "<script" not in response.text)


def test_one_studys_pages_do_not_show_anothers_records(console_urls, admin_client, make_study):
    make_study(slug="other")

    urls = [console_urls[name].replace("office", "other") for name in ("participant", "run", "attempt")]

    assert {admin_client.get(url).status_code for url in urls} == {404}


def test_the_overview_says_when_no_worker_is_picking_up_a_run(console_urls, admin_client):
    assert "No worker is alive" in admin_client.get(console_urls["study"]).text


def test_the_overview_pauses_and_opens_a_study(study, admin_client):
    for verb, can_enter in (("pause", False), ("open", True)):
        admin_client.post(reverse("study-state", args=["office", verb]))

        assert Rater(study).page.has_form is can_enter
