from datetime import timedelta

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from annotation.models import Study
from surveys.review.funnel import funnel_of
from tests.support.raters import Rater
from tests.support.studies import CODE

FIRST = [("annotation", "0001_initial"), ("surveys", "0001_initial")]
SPEC = """{"slug": "office", "items": "items.csv", "instructions": "Read.", "demographics": [], "ratings_per_item": 1,
  "items_per_rater": 2, "completion": {"code": "C1A2B3", "url": null},
  "questions": [{"key": "wrong", "type": "scale", "text": "Wrong?", "options": ["1", "2"]}],
  "checks": [{"key": "speed", "type": "minimum_time", "seconds": 60}]}"""


def migrate(targets=None):
    executor = MigrationExecutor(connection)
    return executor.migrate(targets or executor.loader.graph.leaf_nodes()).apps


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_a_study_in_mid_fieldwork_carries_on_after_the_upgrade():
    old, now = migrate(FIRST), timezone.now()
    study = old.get_model("annotation", "Study").objects.create(slug="office", spec_json=SPEC, state="open")
    items = [study.items.create(key=f"i{n}", position=n, text=f"Thing {n}.") for n in range(4)]
    for token, standing, hand, steps_done, times in [
        ("a" * 32, "included", items[:2], 3, {"finished_at": now + timedelta(minutes=5)}),
        ("b" * 32, "excluded", items[2:], 3, {"finished_at": now + timedelta(seconds=5)}),
        ("c" * 32, "pending", items[2:], 2, {"hold_until": now + timedelta(hours=1)}),
    ]:
        respondent = study.respondents.create(label=token, kind="human", standing=standing)
        rater = study.participants.create(
            respondent=respondent, token=token, steps_done=steps_done, consented_at=now, **times
        )
        for position, item in enumerate(hand):
            rater.assignments.create(item=item, position=position, is_counted=standing != "excluded")
            if position < steps_done - 1:
                respondent.responses.create(item=item, answers={"wrong": "1"})

    migrate()

    study = Study.objects.get()
    assert list(study.quotas.order_by("item").values_list("taken", "settled")) == [(1, 1), (1, 1), (1, 0), (1, 0)]
    assert [stage.change for stage in funnel_of(study).stages] == [0, -1, 0, -1, 0, 0]
    rater = Rater(study)
    rater.url = f"/s/office/{'c' * 32}/"
    assert "Thing 3." in rater.reload().page.html
    assert CODE in rater.go_on().page.html


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_a_stored_rater_who_finished_with_no_answer_leaves_the_analysis():
    old = migrate(FIRST)
    study = old.get_model("annotation", "Study").objects.create(slug="office", spec_json=SPEC, state="open")
    times = {"consented_at": timezone.now(), "finished_at": timezone.now() + timedelta(minutes=5)}
    for label in ("answered", "skipped"):
        respondent = study.respondents.create(label=label, kind="human", standing="included")
        study.participants.create(respondent=respondent, token=label, **times)
    item = study.items.create(key="i", position=0, text="Thing.")
    study.respondents.get(label="answered").responses.create(item=item, answers={"wrong": "1"})

    migrate()

    study = Study.objects.get()
    assert dict(study.respondents.values_list("label", "standing")) == {"answered": "included", "skipped": "excluded"}
    assert "1 answered no item" in funnel_of(study).paragraph
    assert study.audit_entries.get().detail == "no answers"
