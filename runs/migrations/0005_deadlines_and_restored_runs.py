from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def mark_restored(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    runs = apps.get_model("runs", "Run").objects.using(schema_editor.connection.alias)
    runs.filter(stop_reason="It was restored from an archive.").update(is_restored=True)


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0004_require_ledgers"),
    ]

    operations = [
        migrations.AddField(
            model_name="attempt",
            name="held",
            field=models.FloatField(help_text="What stays held for it, when its cost cannot be known.", null=True),
        ),
        migrations.AddField(
            model_name="ledger",
            name="timeout",
            field=models.FloatField(
                help_text="The seconds that a whole call may take. Empty for the default.", null=True
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="is_restored",
            field=models.BooleanField(default=False, help_text="Its servers came in an archive, and are unchecked."),
        ),
        migrations.RunPython(mark_restored, migrations.RunPython.noop),
    ]
