"""Moments at which the apps above this one have something to do. Each is sent with `study`."""

from django.dispatch import Signal

# Just before a study opens.
study_opening = Signal()
# After a study's settings have changed. Also sent with `actor`.
study_amended = Signal()
# Before they change. Also sent with the new `spec`; a receiver returns a sentence for each respondent who would move.
amendment_proposed = Signal()
# Before a study's data is exported or archived, so that whatever is due to leave it has left.
data_leaving = Signal()
