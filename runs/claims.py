"""Who is working on which unit. A claim lapses unless it is renewed, so a killed worker holds nothing for long."""

import math
from collections.abc import Collection
from datetime import timedelta
from typing import Any, TypeVar

from django.utils import timezone

from runs.models import Ledger, Workload

W = TypeVar("W", bound=Workload)

CLAIM_LIFE = timedelta(seconds=30)


def lock(workload: W) -> W:
    """A fresh copy, with its ledger. Until the transaction ends, nobody else claims, settles or spends for it."""
    rows = type(workload)._default_manager.select_for_update(no_key=True).select_related("ledger")
    return rows.get(pk=workload.pk)


def count_server_calls() -> int:
    """Calls in flight that someone may be paying for, over all workloads."""
    return sum(ledger.calls_in_flight for ledger in Ledger.objects.exclude(shifts={}))


class Claims:
    """One shift's view of a workload's claims, good while the workload is locked."""

    def __init__(self, workload: Workload, claimant: str) -> None:
        self._workload, self._claimant, self._now = workload, claimant, timezone.now()
        claimed = workload.units().filter(claimed_until__isnull=False).values_list("pk", "claimed_by", "claimed_until")
        self.mine = {pk for pk, holder, _ in claimed if holder == claimant}
        self._others = sum(holder != claimant and until > self._now for _, holder, until in claimed)

    def take(self, concurrency: int, shifts: int) -> list[Any]:
        """As many units as keep the workload within its concurrency, and leave other shifts their share."""
        room = min(concurrency - self._others, math.ceil(concurrency / shifts)) - len(self.mine)
        if room <= 0:
            return []
        free = self._workload.owed().exclude(claimed_until__gt=self._now).exclude(claimed_by=self._claimant)
        units = list(free.order_by("pk")[:room])
        self._update([unit.pk for unit in units], claimed_by=self._claimant, claimed_until=self._now + CLAIM_LIFE)
        self.mine.update(unit.pk for unit in units)
        return units

    def are_any_free(self) -> bool:
        return self._workload.owed().exclude(claimed_until__gt=self._now).exists()

    def renew(self) -> None:
        self._update(self.mine, claimed_until=self._now + CLAIM_LIFE)

    def keep_only(self, kept: Collection[Any]) -> None:
        self._update(self.mine.difference(kept), claimed_by="", claimed_until=None)
        self.mine.intersection_update(kept)

    def _update(self, keys: Collection[Any], **values: Any) -> None:
        if keys:
            self._workload.units().model._default_manager.filter(pk__in=keys).update(**values)
