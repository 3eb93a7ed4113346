import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import annotation.models.study


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0014_adjudications"),
        ("surveys", "0008_count_indexes"),
    ]

    operations = [
        migrations.CreateModel(
            name="Panelist",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(blank=True, help_text="Empty after the retention date.", max_length=200)),
                ("label", models.CharField(help_text="The pseudonym that their respondent has.", max_length=200)),
                ("token", models.CharField(help_text="The secret in their link.", max_length=64, unique=True)),
                ("invited_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "participant",
                    models.OneToOneField(
                        help_text="Empty until they consent.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="panelist",
                        to="surveys.participant",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="panelists",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Allotment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "draw",
                    models.FloatField(
                        default=annotation.models.study.random_draw, help_text="Orders those that are not yet opened."
                    ),
                ),
                (
                    "number",
                    models.PositiveIntegerField(
                        help_text="1 for the first that they opened. Empty until then.", null=True
                    ),
                ),
                ("shown_at", models.DateTimeField(help_text="When its page was last loaded.", null=True)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="allotments", to="annotation.item"
                    ),
                ),
                (
                    "panelist",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="allotments",
                        to="surveys.panelist",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AnswerVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField(help_text="1 for their first answers.")),
                ("answers", models.JSONField(help_text="Values by variable key.")),
                ("seconds", models.FloatField(help_text="Time on the page.", null=True)),
                ("saved_at", models.DateTimeField()),
                (
                    "response",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="annotation.response",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("response", "number"), name="answer_version_once")],
            },
        ),
        migrations.AddConstraint(
            model_name="panelist",
            constraint=models.UniqueConstraint(fields=("study", "label"), name="panelist_label_unique"),
        ),
        migrations.AddConstraint(
            model_name="allotment",
            constraint=models.UniqueConstraint(fields=("panelist", "item"), name="allotment_item_unique"),
        ),
        migrations.AddConstraint(
            model_name="allotment",
            constraint=models.UniqueConstraint(fields=("panelist", "number"), name="allotment_number_unique"),
        ),
    ]
