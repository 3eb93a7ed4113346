"""Puts a study's checks to its participants, and sets the standing that follows. See `annotation.checks` for each."""
