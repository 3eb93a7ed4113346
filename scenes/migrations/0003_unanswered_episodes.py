from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def mark_unanswered(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    episodes = apps.get_model("scenes", "Episode").objects.using(schema_editor.connection.alias)
    turns = apps.get_model("scenes", "Turn").objects.filter(episode=models.OuterRef("pk"), move="subject")
    episodes.filter(~models.Exists(turns.exclude(action="failure")), state="finished").update(is_unanswered=True)


class Migration(migrations.Migration):
    dependencies = [
        ("scenes", "0002_restored_seats_and_repeats"),
    ]

    operations = [
        migrations.AddField(
            model_name="episode",
            name="is_unanswered",
            field=models.BooleanField(default=False, help_text="The subject's model failed at every turn."),
        ),
        migrations.RunPython(mark_unanswered, migrations.RunPython.noop),
    ]
