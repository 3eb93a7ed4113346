"""What is asked and answered: studies, items, respondents and responses."""
