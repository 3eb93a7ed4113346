"""Comparing people and models: statistics, result tables, charts and the report."""
