"""The human seat: a study whose raters play the subject."""
