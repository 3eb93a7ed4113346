"""Wiring: settings, URLs, the Celery app and the `bystander` command."""

import os

import bystander_moves  # noqa: F401

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "bystander.settings")
