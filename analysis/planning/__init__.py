"""Answers to two questions: how large a study must be (`plan`), and whether a new run is worse (`diff`)."""
