"""Who is working on which unit. A claim lapses unless it is renewed, so a killed worker holds nothing for long."""

from collections.abc import Collection
from datetime import timedelta
from functools import cached_property
from typing import Any, NamedTuple, TypeVar
from zlib import crc32

from django.db import connection
from django.db.models import QuerySet, Subquery
from django.utils import timezone

from runs.models import Ledger, Workload

W = TypeVar("W", bound=Workload)

CLAIM_LIFE = timedelta(seconds=30)


def lock(workload: W) -> W:
    """Locks a workload, and returns a fresh copy with its ledger.

    Until the transaction ends, nobody else claims, settles or spends for it.
    """
    ledger = Ledger.objects.select_for_update(no_key=True).get(pk=workload.ledger_id)
    fresh = type(workload)._default_manager.get(pk=workload.pk)
    fresh.ledger = ledger
    return fresh


def lock_shared_rows() -> None:
    """Takes the one lock on all rows that workloads share. Without it, two rounds could each wait for the other."""
    lock_name("rows that workloads share")


def lock_name(name: str) -> None:
    """Locks a name until the transaction ends. On SQLite, a transaction already keeps out every other."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [crc32(name.encode())])


def count_server_calls() -> int:
    """Counts the calls in flight that someone may be paying for, over all workloads."""
    return sum(ledger.calls_in_flight for ledger in Ledger.objects.exclude(shifts={}))


class LockedState(NamedTuple):
    """What a round needs to know of its workload, read under the lock."""

    ledger: Ledger
    halt: str
    concurrency: int


class Claims:
    """The units that one work loop holds. Every method but `lock` needs the lock."""

    def __init__(self, workload: Workload, claimant: str) -> None:
        self._workload, self._claimant = workload, claimant
        self.mine: set[Any] = set()
        self.until = timezone.now()  # no claim of this work loop lapses sooner

    @cached_property
    def _lock_query(self) -> tuple[str, tuple[Any, ...]]:
        own = type(self._workload)._default_manager.filter(pk=self._workload.pk)
        ledgers = Ledger.objects.select_for_update(no_key=True).filter(pk=self._workload.ledger_id)
        fields = {name: Subquery(own.values(name)) for name in ("halt", "concurrency")}
        return ledgers.annotate(**fields).query.sql_with_params()

    def lock(self) -> LockedState:
        """Locks the workload. The query is compiled once, since a busy loop runs it a hundred times a second."""
        for ledger in Ledger.objects.raw(*self._lock_query):
            columns = vars(ledger)
            if columns["concurrency"] is not None:  # or the workload has been deleted
                return LockedState(ledger, columns["halt"], columns["concurrency"])
        raise Ledger.DoesNotExist

    def renew_if_due(self) -> None:
        """Renews its claims when a sixth of their life has passed, and forgets any that lapsed and were taken."""
        if self.until - timezone.now() > CLAIM_LIFE * 5 / 6:
            return
        if self.mine:
            self.mine = set(self._rows(self.mine).filter(claimed_by=self._claimant).values_list("pk", flat=True))
        self.until = timezone.now() + CLAIM_LIFE
        self._update(self.mine, claimed_until=self.until)

    def take(self, count: int) -> list[Any]:
        """Claims up to so many free units, in the order of their keys."""
        if count <= 0:
            return []
        units = list(self._free().exclude(claimed_by=self._claimant).order_by("pk")[:count])
        self._update([unit.pk for unit in units], claimed_by=self._claimant, claimed_until=self.until)
        self.mine.update(unit.pk for unit in units)
        return units

    def are_any_free(self) -> bool:
        return self._free().exists()

    def keep_only(self, kept: Collection[Any]) -> None:
        """Gives up its claims on all other units."""
        self._update(self.mine.difference(kept), claimed_by="", claimed_until=None)
        self.mine.intersection_update(kept)

    def _free(self) -> QuerySet[Any]:
        return self._workload.owed().exclude(claimed_until__gt=timezone.now())

    def _rows(self, keys: Collection[Any]) -> QuerySet[Any]:
        rows: QuerySet[Any] = self._workload.units().model._default_manager.filter(pk__in=keys)
        return rows

    def _update(self, keys: Collection[Any], **values: Any) -> None:
        if keys:
            self._rows(keys).update(**values)
