import pytest

from analysis.report.building import study_report
from annotation.errors import BystanderError
from annotation.questions.simulator import Simulator
from surveys.simulation import simulate_model, simulate_raters
from tests.support.studies import ATTENTION, EVERY_TYPE, SPEED, exported, read_csv


@pytest.fixture
def simulation(make_study):
    study = make_study(is_simulation=True, questions=EVERY_TYPE, checks=[ATTENTION, SPEED], ratings_per_item=30)
    simulate_raters(study, Simulator({}, seed=1))
    simulate_model(study, Simulator({}, seed=2), "simulated-model", samples=2)
    return study


def test_every_item_gets_its_ratings_though_some_raters_fail_the_checks(simulation):
    assert {row["n"] for row in exported(simulation, "baseline")} == {"30"}
    assert {row["standing"] for row in exported(simulation, "participants")} == {"included", "excluded"}


def test_every_page_chart_and_export_says_that_it_is_simulated(simulation, admin_client, tmp_path):
    study_report(simulation).write(tmp_path)
    html = (tmp_path / "report.html").read_text()
    tables = [exported(simulation, table) for table in ("baseline", "ratings", "participants")]
    home, participant = simulation.get_absolute_url(), simulation.participants.first()
    pages = [home, f"{home}participants/", f"{home}participants/{participant.pk}/", f"{home}report/", "/s/office/"]

    assert html.count(">SIMULATION<") == html.count("<figure>") > 0
    assert all({row["simulated"] for row in rows} == {"true"} for rows in [*tables, read_csv(tmp_path / "results.csv")])
    assert all("A program made up these raters" in text for text in [html, *(admin_client.get(p).text for p in pages)])


def test_a_real_study_takes_no_simulated_raters(study):
    with pytest.raises(BystanderError, match="created as a simulation"):
        simulate_raters(study, Simulator({}, seed=1))
