"""What the console's views do alike for any workload: show a refusal, and read a control's form."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.forms import Form

from annotation.console.pages import ConsoleRequest
from annotation.console.stale_forms import require_unchanged
from annotation.errors import BystanderError
from annotation.message_rewording import for_console, labels_of
from runs.engine.claims import lock
from runs.models import Ledger, Workload
from runs.tasks import enqueue
from runs.workloads.options.forms import ResumeForm
from runs.workloads.progress import AnyWorkload, WorkloadProgress


@contextmanager
def errors_shown(request: ConsoleRequest, form: type[Form] = Form) -> Iterator[None]:
    """Turns a refusal into a message on the next page. `form` has the fields that the message may name."""
    try:
        yield
    except BystanderError as error:
        messages.error(request, for_console(str(error), labels_of(form)))


def enqueue_or_warn(request: ConsoleRequest, workload: Workload) -> None:
    """Only warns if the queue is down. The workload is stored, and an error would let its form be sent again."""
    try:
        enqueue(workload)
    except BystanderError as error:
        messages.warning(request, for_console(str(error)))


@contextmanager
def acting_as_shown(
    request: ConsoleRequest, workload: AnyWorkload, progress_of: Callable[[AnyWorkload], WorkloadProgress[AnyWorkload]]
) -> Iterator[None]:
    """Refuses a form from a page that showed the workload in another state, or with other limits."""
    with transaction.atomic():
        require_unchanged(request, progress_of(lock(workload)).terms, "The run")
        yield


def require_valid(form: Form) -> Form:
    """Returns the form, or raises with each of its faults."""
    if form.is_valid():
        return form
    faults = []
    for field in form:
        for error in field.errors:
            faults.append(f"{field.label}: {error}")
    raise BystanderError(" ".join(faults))


def read_posted_limits(request: ConsoleRequest, ledger: Ledger) -> dict[str, Any]:
    """The new limits in a form that resumes a workload."""
    form = require_valid(ResumeForm(request.POST))
    for field in form:
        is_emptied = field.name in request.POST and form.cleaned_data[field.name] is None
        if is_emptied and getattr(ledger, field.name) is not None:
            raise BystanderError(f"{field.label}: A limit can be raised, but not taken away. Nothing was resumed.")
    return form.cleaned_data
