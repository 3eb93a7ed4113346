from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def mark_restored(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Only an archive can have brought a cancelled one."""
    runs = apps.get_model("scenes", "SceneRun").objects.using(schema_editor.connection.alias)
    is_restored = models.Q(stop_reason="It was restored from an archive.") | models.Q(halt="cancelled")
    runs.filter(is_restored).update(is_restored=True)


def mark_repeats(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A skipped chat is erased, so nothing shows whether the person had spoken in it."""
    episodes = apps.get_model("scenes", "Episode").objects.using(schema_editor.connection.alias)
    is_later = models.Q(assignment__position__gt=0) | models.Q(assignment__participant__skips__isnull=False)
    episodes.filter(is_later).update(is_repeat=True)


class Migration(migrations.Migration):
    dependencies = [
        ("scenes", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="episode",
            name="is_repeat",
            field=models.BooleanField(
                default=False, help_text="The person had been in another chat, so is no newcomer."
            ),
        ),
        migrations.AddField(
            model_name="scenerun",
            name="is_restored",
            field=models.BooleanField(default=False, help_text="Its servers came in an archive, and are unchecked."),
        ),
        migrations.RunPython(mark_restored, migrations.RunPython.noop),
        migrations.RunPython(mark_repeats, migrations.RunPython.noop),
    ]
