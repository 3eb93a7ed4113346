"""The sections of an experiment, and of a poll."""
