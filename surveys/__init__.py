"""People: entry, assignment, pages, quality checks and review."""
