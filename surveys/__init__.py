"""People: entry, assignment, pages, quality checks and review."""

import bystander_moves  # noqa: F401
