"""Watching a study fill: progress, pace and early warnings."""
