"""Showing scenes runs: their progress, the search of their episodes, and what a terminal is told."""
