from annotation.imports.importing import import_ratings
from tests.support.api import api_of
from tests.support.console import finish_jobs
from tests.support.studies import WRONG, parse_csv, write_ratings

OFFICE = "/api/v1/studies/office/"


def test_results_are_built_by_a_job_and_again_when_the_data_changes(make_study, admin_user, tmp_path):
    study, api = make_study(questions=[WRONG]), api_of(admin_user)
    rows = [f"{name},human,{n}m,wrong,{n}" for name in ("ann", "bob") for n in range(1, 6)]
    import_ratings(study, write_ratings(tmp_path, *rows), actor="test")
    assert api.get(OFFICE + "results/").status_code == 202
    finish_jobs()

    whole = parse_csv(api.get(OFFICE + "report/results.csv").getvalue().decode())
    alpha = next(row for row in whole if "alpha" in row["metric"] and row["question"] == "wrong")
    page = api.get(OFFICE + "results/", {"metric": alpha["metric"], "question": "wrong", "group": ""}).json()
    assert ([figure["estimate"] for figure in page["results"]], page["is_current"]) == ([1], True)
    assert api.get(OFFICE + "results/").json()["count"] == len(whole)

    import_ratings(study, write_ratings(tmp_path, "cy,human,1m,wrong,5"), actor="test")
    assert api.get(OFFICE + "report/report.html").json()["state"] == "waiting"


def test_results_come_with_what_limits_them(make_study, admin_user, tmp_path):
    study, api = make_study(questions=[WRONG]), api_of(admin_user)
    rows = [f"ann,human,{n}m,wrong,{n}" for n in range(1, 6)]
    import_ratings(study, write_ratings(tmp_path, *rows, "bot,model,1m,wrong,1"), actor="test")
    api.get(OFFICE + "results/")
    finish_jobs()

    page = api.get(OFFICE + "results/", {"metric": "mean_gap"}).json()

    assert page["caveats"][-1].startswith("bot did not answer 4 of the 5 items that people rated.")
    assert page["results"][0]["note"].startswith("The source did not answer 4 of the 5 items")
