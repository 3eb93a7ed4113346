"""Takes those who ended without an answer out of the analysis. They had no rating in it, so no result moves."""

from typing import Any

from django.db import migrations

RULE = "no answers"


def exclude(apps: Any, schema_editor: Any) -> None:
    ended = apps.get_model("surveys", "Participant").objects.exclude(outcome="")
    answerless = ended.filter(respondent__standing="included", respondent__responses=None)
    for participant in answerless.select_related("respondent"):
        participant.failed_checks = participant.failed_checks or [RULE]
        participant.save(update_fields=["failed_checks"])
        respondent = participant.respondent
        respondent.standing, respondent.is_flagged = "excluded", False
        respondent.reasons = [*respondent.reasons, {"rule": RULE, "detail": "answered no item"}]
        respondent.save(update_fields=["standing", "is_flagged", "reasons"])
        apps.get_model("annotation", "AuditEntry").objects.create(
            study_id=participant.study_id, respondent=respondent, actor="quality checks", action="excluded", detail=RULE
        )


class Migration(migrations.Migration):
    dependencies = [("surveys", "0006_listing_terms")]

    operations = [migrations.RunPython(exclude, migrations.RunPython.noop)]
