"""What an app subclasses to have its calls queued, claimed, paced, budgeted, retried and recorded."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db import models

from runs.models.calls import Ledger
from runs.models.steps import Call, Steps
from runs.providers.base import ModelSettings


class Halt(models.TextChoices):
    PAUSED = "paused"
    STOPPED = "stopped"  # by a fault or the budget
    CANCELLED = "cancelled"


class Claimable(models.Model):
    """A unit of work, such as a sample, that one work loop at a time holds."""

    claimed_by = models.CharField(max_length=32, blank=True)
    claimed_until = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def topic(self) -> object:
        """What it asks about. A server that rejects one unit will reject the rest with the same topic."""
        return self.pk


class Workload(models.Model):
    """Units of work that need calls to models. Workers find every subclass by themselves."""

    ledger = models.OneToOneField(Ledger, models.CASCADE, related_name="%(class)s")
    concurrency = models.PositiveIntegerField()
    halt = models.CharField(max_length=10, choices=Halt, blank=True, help_text="No call is made until it is resumed.")
    stop_reason = models.TextField(blank=True, help_text="Why no more calls are made until it is resumed.")
    is_restored = models.BooleanField(default=False, help_text="Its servers came in an archive, and are unchecked.")

    class Meta:
        abstract = True

    @classmethod
    def unfinished(cls) -> Iterable["Workload"]:
        """The workloads that owe units and are not halted.

        Each worker asks this every few seconds, so a subclass with many rows should answer in one query.
        """
        return (workload for workload in cls._default_manager.filter(halt="") if workload.owed().exists())

    def units(self) -> models.QuerySet[Any]:
        """All of its `Claimable` rows."""
        raise NotImplementedError

    def owed(self) -> models.QuerySet[Any]:
        """The units that can be worked on now. They are claimed in the order of their keys."""
        raise NotImplementedError

    def steps(self, unit: Any) -> Steps[Any]:
        """A generator that yields each `Call` that the unit still needs, and is sent its `CallResult`.

        It runs inside the transaction that stores the attempt, so what it writes is stored with it or not at all, and
        it must be quick. It may be dropped at any `yield`, and begun again from the stored rows. When it returns, or
        at the latest after `settle`, the unit must be out of `owed`.
        """
        raise NotImplementedError

    def settle(self, finished: list[tuple[Any, Any]]) -> None:
        """Stores finished units in bulk, in that same transaction. Each comes with what its steps returned."""

    @property
    def holds_peoples_words(self) -> bool:
        """Whether its requests, and so a server's errors, can quote someone who may ask to be erased."""
        return False

    def erased_among(self, units: Collection[Any]) -> set[Any]:
        """The keys of the units that have been deleted since they were claimed. No word of their calls is kept."""
        return set()

    def advice_on(self, call: Call, message: str) -> str:
        """Rewords a message about a call, to name the options of the role in which its model was called."""
        return message

    def need_of_temperature(self, model: ModelSettings) -> str:
        """Why it must stop, if it must, now that the server has refused this model's temperature."""
        return ""

    def current_state(self) -> str:
        """Reads its state afresh: `finished`, `unfinished`, or the kind of its halt."""
        self.refresh_from_db(fields=["halt", "stop_reason"])
        return self.state_given(is_owing=self.owed().exists())

    def state_given(self, *, is_owing: bool) -> str:
        if self.halt == Halt.CANCELLED:
            return self.halt
        if not is_owing:
            return "finished"
        return self.halt or "unfinished"
