from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0005_import_memory"),
        ("annotation", "0005_places_move_to_surveys"),
    ]
