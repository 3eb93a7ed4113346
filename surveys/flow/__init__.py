"""A rater's way through a study: entry, consent, each page's form, and storing it."""
