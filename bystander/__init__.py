"""Wiring: settings, URLs, the Celery app and the `bystander` command."""

import os

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "bystander.settings")
