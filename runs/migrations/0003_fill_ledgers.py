from typing import Any

from django.db import migrations


def fill_ledgers(apps: Any, schema_editor: Any) -> None:
    ledgers, attempts = (apps.get_model("runs", name).objects for name in ("Ledger", "Attempt"))
    for run in apps.get_model("runs", "Run").objects.select_related("respondent"):
        run.ledger = ledgers.create(study_id=run.study_id)
        run.given_label = run.respondent.label if run.has_own_label else ""
        run.halt = "stopped" if run.stop_reason else ""
        run.save()
        own = attempts.filter(sample__run=run)
        own.update(ledger=run.ledger, model=f"{run.settings['provider']}:{run.settings['name']}")
        for pk, details in list(own.filter(details__has_key="usage").values_list("pk", "details")):
            usage = details["usage"] if isinstance(details["usage"], dict) else {}
            counts = {"input_tokens": usage.get("prompt_tokens"), "output_tokens": usage.get("completion_tokens")}
            is_sound = all(type(count) is int and 0 <= count < 10**9 for count in counts.values())
            attempts.filter(pk=pk).update(reported_model=str(details.get("model") or ""), **counts if is_sound else {})


class Migration(migrations.Migration):
    """Apart from its neighbours, since PostgreSQL cannot alter a table in the transaction that changed its rows."""

    dependencies = [("runs", "0002_ledgers")]
    operations = [migrations.RunPython(fill_ledgers, migrations.RunPython.noop)]
