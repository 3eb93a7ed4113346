"""Showing scenes runs in the console: progress and search."""
