"""The page in Chromium: its first screen, its contents and its folds."""

import pytest
from django.urls import reverse

from analysis.report.building import Report
from analysis.report.metadata import Metadata
from tests.analysis.report.test_study_report import ITEMS, store
from tests.analysis.simulated import SPEC, dataset_of, model, people
from tests.support.browser import PHONE, assert_accessible, chromium
from tests.support.console import finish_jobs

pytestmark = pytest.mark.slow

LAPTOP = {"width": 1280, "height": 800}


def six_models(items):
    return [rating for n in range(6) for rating in model(items, 1, bias=n / 10, label=f"a-models-name-{n}")]


def bottom_of(locator):
    box = locator.bounding_box()
    return box["y"] + box["height"]


@pytest.fixture
def page(open_page):
    dataset = dataset_of(people(60, 1) + six_models(60), items_note="A model wrote the items.")
    report = Report("A study of six models", dataset, True, Metadata(warnings=["Row 3 is odd."], item_count=90))
    page = open_page(viewport=LAPTOP, java_script_enabled=True)
    page.set_content(report.html())
    return page


def test_the_summary_fits_one_screen_and_the_contents_stay_in_view_and_open_a_fold(page):
    assert bottom_of(page.locator("#answer")) <= LAPTOP["height"]
    assert_accessible(page)

    page.get_by_role("link", name="Methods", exact=True).click()

    assert 0 < bottom_of(page.get_by_role("heading", name="How it is counted")) <= LAPTOP["height"]
    assert page.get_by_text("Every one is in results.csv").is_visible()
    page.set_viewport_size(PHONE)
    page.get_by_role("link", name="Patterns").click()
    assert bottom_of(page.get_by_role("navigation")) < page.get_by_role("heading", name="Patterns").bounding_box()["y"]
    assert page.get_by_role("navigation").bounding_box()["y"] == 0
    page.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    assert_accessible(page)


def test_whatever_is_folded_is_printed(page):
    count_hidden = "tables => tables.filter(table => !table.checkVisibility()).length"
    assert page.locator("table").evaluate_all(count_hidden) > 5

    page.emulate_media(media="print")

    assert page.locator("table").evaluate_all(count_hidden) == 0


def test_the_summary_fits_one_screen_in_the_console_too(make_study, admin_client, live_server, settings):
    study = store(make_study(items=ITEMS, is_simulation=True, **SPEC), people(45, 1) + six_models(45))
    store(study, people(9, cohort="pilot", prefix="p"))  # so that the page offers its options
    address = reverse("report", args=[study.slug])
    admin_client.get(address)
    finish_jobs()
    session = admin_client.cookies[settings.SESSION_COOKIE_NAME]

    with chromium() as open_page:
        page = open_page(viewport=LAPTOP)
        page.context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])
        page.goto(live_server.url + address)

        assert bottom_of(page.locator("#answer")) <= LAPTOP["height"]
