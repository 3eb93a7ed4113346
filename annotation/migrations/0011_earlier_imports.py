"""Gives a record to each import that is in a study's log, and its responses to it where they can be told."""

import re
from datetime import datetime
from typing import Any

from django.db import migrations

LOGGED = re.compile(r"([\d,]+) responses? from (.*?)\.(?: [A-Z].*)?", re.DOTALL)


def record_earlier_imports(apps: Any, schema_editor: Any) -> None:
    entries = apps.get_model("annotation", "AuditEntry").objects.filter(action="imported")
    for study_id in set(entries.values_list("study_id", flat=True)):
        records: list[Any] = []
        for entry in entries.filter(study_id=study_id).order_by("pk"):
            if logged := LOGGED.fullmatch(entry.detail):
                record = apps.get_model("annotation", "ImportRecord").objects.create(
                    study_id=study_id,
                    number=len(records) + 1,
                    file_name=logged[2][:200],
                    added=int(logged[1].replace(",", "")),
                    is_traced=False,
                    actor=entry.actor,
                    created_at=entry.created_at,
                )
                records.append(record)
        responses = apps.get_model("annotation", "Response").objects
        trace(records, responses.filter(respondent__study_id=study_id, respondent__is_imported=True))


def trace(records: list[Any], responses: Any) -> None:
    """Imports took their keys in turn, so their counts divide them, unless someone was erased or two overlapped."""
    keys = list(responses.order_by("pk").values_list("pk", flat=True))
    if len(keys) != sum(record.added for record in records):
        return
    shares, start = [], 0
    earlier_end: datetime | None = None
    for record in records:
        share = responses.filter(pk__range=(keys[start], keys[start + record.added - 1]))
        newcomers = share.exclude(respondent__in=responses.filter(pk__lt=keys[start]).values("respondent"))
        if earlier_end and newcomers.filter(respondent__created_at__lt=earlier_end).exists():
            return
        shares.append(share)
        start, earlier_end = start + record.added, record.created_at
    for record, share in zip(records, shares, strict=True):
        share.update(added_by=record)
        cohorts = set(share.values_list("respondent__cohort", flat=True).distinct()) - {""}
        record.cohort, record.is_traced = ", ".join(sorted(cohorts))[:200], True
        record.save()


class Migration(migrations.Migration):
    dependencies = [("annotation", "0010_import_records")]

    operations = [migrations.RunPython(record_earlier_imports, migrations.RunPython.noop)]
