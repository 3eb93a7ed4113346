"""Gives stored participants their list of pages and their outcome, and stored studies their quotas."""

import json
from collections import Counter
from typing import Any

from django.db import migrations


def fill(apps: Any, schema_editor: Any) -> None:
    Quota = apps.get_model("surveys", "Quota")
    for study in apps.get_model("annotation", "Study").objects.exclude(state="draft"):
        spec = json.loads(study.spec_json)
        taken: Counter[int] = Counter()
        settled: Counter[int] = Counter()
        for participant in study.participants.select_related("respondent"):
            assignments = list(participant.assignments.select_related("item").order_by("position"))
            fill_participant(participant, spec, assignments)
            is_included = participant.respondent.standing == "included"
            answered = set(participant.respondent.responses.values_list("item", flat=True)) if is_included else set()
            participant.assignments.filter(is_counted=True, item__in=answered).update(is_settled=True)
            taken.update(one.item_id for one in assignments if one.is_counted)
            settled.update(one.item_id for one in assignments if one.is_counted and one.item_id in answered)
        Quota.objects.bulk_create(
            Quota(study=study, item_id=pk, taken=taken[pk], settled=settled[pk])
            for pk in study.items.values_list("pk", flat=True)
        )


def fill_participant(participant: Any, spec: dict[str, Any], assignments: list[Any]) -> None:
    participant.pages = [
        *([{"kind": "instructions"}] if spec["instructions"] else []),
        *({"kind": "item", "item": assignment.item.position} for assignment in assignments),
        *([{"kind": "demographics"}] if spec["demographics"] else []),
    ]
    if participant.finished_at:
        participant.outcome, participant.steps_done = "completed", len(participant.pages)
        seconds = (participant.finished_at - participant.consented_at).total_seconds()
        participant.failed_checks = [
            check["key"]
            for check in spec["checks"]
            if seconds < check.get("seconds", 0) or participant.check_answers.get(check["key"]) != check.get("expect")
        ]
    participant.save()


class Migration(migrations.Migration):
    dependencies = [("surveys", "0002_fieldwork")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
