"""Showing runs: their progress, their answers and how they were made."""
