"""Moments at which the apps above this one have something to do. Each is sent with `study`."""

from django.dispatch import Signal

# Before a study opens. A receiver that raises BystanderError keeps it shut.
study_opening = Signal()
# Before a study's data is exported or archived, so that whatever is due to leave it has left.
data_leaving = Signal()
