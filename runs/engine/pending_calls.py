"""A call that a unit of work has asked for, from then until it has its last result."""

from typing import Any

from runs.engine.admission import Ticket
from runs.engine.request_adaptations import RequestForm
from runs.models import Claimable
from runs.models.steps import Call, CallResult, Steps


class PendingCall:
    def __init__(self, unit: Claimable, steps: Steps[Any], call: Call) -> None:
        self.unit = unit
        self.steps = steps  # paused at the `yield` of this call
        self.call = call
        self.form = RequestForm(call)
        self.tries = 0
        self.not_before = 0.0  # of its next try, on the monotonic clock
        # The rest is set each time that it is admitted.
        self.ticket = Ticket()
        self.sent_at = 0.0  # in seconds since 1970
        self.timeout: float | None = None


Landing = tuple[PendingCall, CallResult]  # one try that has come back, whether well or badly
