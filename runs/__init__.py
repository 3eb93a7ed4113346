"""Models: providers, prompts, parsing and the Celery task that works through a run."""

import bystander_moves  # noqa: F401
