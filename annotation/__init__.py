"""What is asked and answered: studies, items, respondents and responses."""

import bystander_moves  # noqa: F401
