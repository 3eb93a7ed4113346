import pytest

from runs.models import Run
from tests.runs.helpers import finish_runs
from tests.support.api import api_of
from tests.support.model_server import error

pytestmark = pytest.mark.django_db(transaction=True)

OFFICE = "/api/v1/studies/office/"


@pytest.fixture
def api(study, admin_user):
    return api_of(admin_user)


@pytest.fixture
def options(model_server):
    return {"model": "openai:stand-in", "base_url": model_server.url, "limit": 2, "samples": 1, "price": [1, 2]}


def test_a_run_is_estimated_started_followed_and_read(api, options, model_server):
    estimate = api.post(OFFICE + "estimates/", options).json()
    assert (estimate["calls"], "Al did thing 1." in estimate["prompt"], Run.objects.count()) == (2, True, 0)

    started = api.post(OFFICE + "runs/", options).json()
    assert (started["state"], started["owed"], "No worker" in started["trouble"]) == ("unfinished", 2, True)
    finish_runs()

    [run] = api.get(OFFICE + "runs/").json()["results"]
    [call] = api.get(f"{OFFICE}runs/{run['id']}/calls/", {"item": "1f"}).json()["results"]
    assert (run["state"], run["outcomes"]["answered"], run["spent"]) == ("finished", 2, pytest.approx(34e-6))
    assert call["request"] in model_server.requests
    assert api.post(OFFICE + "runs/", options).json()["id"] == run["id"]


def test_a_run_is_paused_resumed_and_says_why_it_stopped(api, options, model_server):
    url = f"{OFFICE}runs/{api.post(OFFICE + 'runs/', options).json()['id']}/"

    assert api.post(url + "pause/").json()["state"] == "paused"
    assert api.post(url + "pause/").status_code == 409
    assert api.post(url + "resume/", {"budget": 3}).json()["budget"] == 3
    model_server.respond = lambda request: error(401, "Bad key.")
    finish_runs()

    assert (api.get(url).json()["state"], "Bad key." in api.get(url).json()["trouble"]) == ("stopped", True)


@pytest.mark.parametrize(
    ("wrong", "status", "cause"),
    [
        ({"budgte": 1}, 400, "Did you mean 'budget'?"),
        ({"samples": "3"}, 400, "samples"),
        ({"api_key_env": "DATABASE_URL"}, 409, "BYSTANDER_KEY_VARIABLES"),
    ],
)
def test_wrong_options_start_nothing(api, options, wrong, status, cause):
    reply = api.post(OFFICE + "runs/", options | wrong)

    assert (reply.status_code, cause in reply.json()["detail"], Run.objects.count()) == (status, True, 0)


def test_the_operator_decides_which_servers_may_be_named(api, options, monkeypatch):
    monkeypatch.setenv("BYSTANDER_MODEL_SERVERS", "none")

    assert [api.post(OFFICE + route, options).status_code for route in ("runs/", "estimates/")] == [409, 409]
