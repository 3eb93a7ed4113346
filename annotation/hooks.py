"""Moments at which the apps above this one have something to do. Each is sent with `study`."""

from django.dispatch import Signal

from annotation.errors import Warn
from annotation.models import Study

# Just before a study opens.
study_opening = Signal()
# After a study's settings have changed. Also sent with `actor`.
study_amended = Signal()
# Before they change. Also sent with the new `spec`; a receiver returns a sentence for each respondent who would move.
amendment_proposed = Signal()
# In the transaction that shows a study restored from an archive. Also sent with `actor`.
study_restored = Signal()
# Before a study's data is exported or archived, so that whatever is due to leave it has left. A receiver may
# return a sentence of warning, so send it with `announce_leaving`.
data_leaving = Signal()


def announce_leaving(study: Study, warn: Warn) -> None:
    """`warn` is given each warning, to pass on to whoever asked for the data."""
    for _, warning in data_leaving.send(Study, study=study):
        if warning:
            warn(warning)
