"""A study's report: building it, caching it, and what its sections share."""
