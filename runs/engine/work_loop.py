"""Works through a workload's units, with many calls in flight. Any number of shifts can share a workload.

Threads only call models. The shift's own thread does all database work, in one short transaction per round: it stores
what has landed, takes on more units, and admits their calls. So the database knows of every call in flight.
"""

import logging
import math
import time
import uuid
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from queue import Empty, SimpleQueue
from threading import Event
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db import DatabaseError, OperationalError, connection, transaction

from annotation.db.batches import GAP_SECONDS
from annotation.questions.instrument import storable
from runs.costs.budget import Gate, OverBudgetError, Ticket
from runs.engine.calls import make_call, unexpected
from runs.engine.claims import Claims, Locked
from runs.engine.halting import halt
from runs.engine.request_forms import Adaptable, Change
from runs.engine.retries import Streak, seconds_until_retry
from runs.engine.stop_reasons import out_of_money, patience_for
from runs.models import Attempt, Claimable, Halt, Ledger, Workload
from runs.models.calls import ERASED_ERROR
from runs.models.steps import Call, CallResult, Steps
from runs.providers import LOCAL, open_provider
from runs.providers.base import (
    AbandonedError,
    Adaptation,
    CallError,
    FatalError,
    FormError,
    ModelSettings,
    Provider,
    Request,
    VagueError,
)
from runs.providers.hosted import Hosted

logger = logging.getLogger(__name__)

MAX_CONCURRENCY = 512
MOST_CLAIMED_AHEAD = 40
NAP_SECONDS, BRISK_NAP_SECONDS = 0.5, 0.02
REST_SECONDS = 0.005  # between rounds, so that landings share one
OUTAGE_SECONDS = 600  # how long landed replies wait for a database that is away
LEDGER_FIELDS = ("spent", "held", "shifts", "adaptations")


@dataclass(eq=False)
class Job(Adaptable):
    unit: Claimable
    steps: Steps[Any]
    call: Call
    tries: int = 0
    not_before: float = 0
    request: Request = field(default_factory=dict)
    adaptations: tuple[str, ...] = ()
    ticket: Ticket = field(default_factory=Ticket)
    sent_at: float = 0  # in seconds since 1970
    timeout: float | None = None
    guesses: list[Change] = field(default_factory=list)


Landing = tuple[Job, CallResult]


class WorkLoop:
    def __init__(self, workload: Workload, leaving: Event, giving_up: Event | None = None) -> None:
        """`leaving` lets the calls in flight land, and `giving_up` does not."""
        self._workload, self._leaving, self._giving_up = workload, leaving, giving_up or Event()
        self._has_given_up = False
        self._patience: float | None = None
        self._name = uuid.uuid4().hex
        self._pool = ThreadPoolExecutor(MAX_CONCURRENCY)
        self._providers: dict[ModelSettings, Provider] = {}
        self._loading: list[Future[None]] = []
        self._claims = Claims(workload, self._name)
        self._spare: list[Claimable] = []  # claimed, and not yet begun
        self._claimed_at, self._begun = 0.0, 0
        self._waiting: list[Job] = []
        self._flying: set[Job] = set()
        self._landings: SimpleQueue[Landing] = SimpleQueue()
        self._finished: list[tuple[Claimable, Any]] = []
        self._streak = Streak()
        self._is_halted = self._is_over = False
        self._is_brisk = False  # the next round need not wait for a landing

    def work(self) -> None:
        """Returns when nothing is left to claim, or on a halt or `leaving`, once no call is in flight."""
        try:
            landed: list[Landing] = []
            while True:
                started = time.monotonic()
                for job in self._round_when_possible(landed):
                    self._pool.submit(self._fly, job)
                if self._is_over:
                    return
                if self._has_given_up:
                    self._abandon_calls()
                # The slower a round, the longer raters have waited for the database, and the longer a gap they need.
                time.sleep(min(max(REST_SECONDS, (time.monotonic() - started) / 2), GAP_SECONDS))
                landed = self._await_landings()
        except ObjectDoesNotExist:
            logger.warning("A workload was deleted while it was being worked on.")
        except OperationalError:
            raise  # the claims lapse, and the next shift carries on
        except Exception as error:
            self._halt(unexpected(error))
            raise
        finally:
            self._pool.shutdown(wait=False)
            for provider in self._providers.values():
                provider.close()

    def _fly(self, job: Job) -> None:
        if (early := job.ticket.start_at - time.time()) > 0:
            time.sleep(early)
        self._landings.put((job, make_call(self._providers[job.call.model], job.call, job.request, job.timeout)))

    def _abandon_calls(self) -> None:
        """Each lands at once as a failure, and its unit stays owed."""
        for provider in self._providers.values():
            if isinstance(provider, Hosted):
                provider.abandon()

    def _await_landings(self) -> list[Landing]:
        self._loading = list(wait(self._loading, NAP_SECONDS).not_done)
        now, landed = time.monotonic(), []
        nap = min([NAP_SECONDS, *(job.not_before - now for job in self._waiting if job.not_before > now)])
        with suppress(Empty):
            landed.append(self._landings.get(timeout=BRISK_NAP_SECONDS if self._is_brisk else nap))
            while True:
                landed.append(self._landings.get_nowait())
        return landed

    def _round_when_possible(self, landed: list[Landing]) -> list[Job]:
        """Replies that are paid for outlast a busy or restarting database."""
        deadline = time.monotonic() + OUTAGE_SECONDS
        while True:
            locked = None
            try:
                with transaction.atomic():
                    locked = self._claims.lock()
                    return self._round(locked, landed)
            except OperationalError as error:
                if locked or time.monotonic() > deadline:
                    raise
                logger.warning("Waiting for the database: %s", error)
                connection.close()
                time.sleep(1)

    def _round(self, locked: Locked, landed: list[Landing]) -> list[Job]:
        """Returns the jobs whose calls may go out."""
        ledger, gate, claims = locked.ledger, Gate(locked.ledger), self._claims
        before = [getattr(ledger, name) for name in LEDGER_FIELDS]
        self._has_given_up = self._has_given_up or self._should_give_up(locked)
        self._is_halted = bool(locked.halt) or self._leaving.is_set() or self._has_given_up
        claims.renew_if_due()
        erased = self._workload.erased_among([job.unit for job in self._jobs])
        claims.mine -= erased
        self._waiting = [job for job in self._waiting if job.unit.pk in claims.mine]
        self._spare = [unit for unit in self._spare if unit.pk in claims.mine]
        self._store(landed, ledger, gate, erased)
        self._settle()
        if not self._is_halted:
            self._begin_units(self._room(locked), is_quiet=not landed)
        admitted = self._admit(ledger, gate)
        self._is_brisk = bool(self._finished or self._loading)
        self._settle()
        if self._is_halted:
            self._waiting, self._spare = [], []
        if not self._jobs:
            self._spare = []
            claims.keep_only(())
            self._is_over = self._is_halted or not claims.are_any_free()
        self._report(ledger)
        gate.save_paces()
        if changed := [name for name, old in zip(LEDGER_FIELDS, before, strict=True) if getattr(ledger, name) != old]:
            ledger.save(update_fields=changed)
        return admitted

    def _should_give_up(self, locked: Locked) -> bool:
        if self._giving_up.is_set():
            return True
        if not (locked.halt and self._flying):
            self._patience = None
            return False
        self._patience = self._patience or patience_for(locked.ledger)
        return time.time() - max(job.sent_at for job in self._flying) > self._patience

    @property
    def _jobs(self) -> list[Job]:
        return [*self._waiting, *self._flying]

    @property
    def _is_loading(self) -> bool:
        return not all(loading.done() for loading in self._loading)

    def _room(self, locked: Locked) -> int:
        """For as many more units as keep the workload within its concurrency, and leave other shifts their share."""
        others = [shift["units"] for name, shift in locked.ledger.live_shifts.items() if name != self._name]
        share = math.ceil(locked.concurrency / (len(others) + 1))
        return max(0, min(share, locked.concurrency - sum(others)) - len(self._jobs))

    def _begin_units(self, room: int, *, is_quiet: bool) -> None:
        """Claiming is the dearest part of a round, so a shift claims ahead what it got through in the last moment."""
        now = time.monotonic()
        if len(self._spare) < room or is_quiet:
            busy = {job.unit.pk for job in self._jobs}  # a lost claim may come back while its call is still out
            self._claims.keep_only(busy | {unit.pk for unit in self._spare})
            ahead = min(2 * self._begun, MOST_CLAIMED_AHEAD) if now - self._claimed_at < NAP_SECONDS else 0
            self._spare += [u for u in self._claims.take(room + ahead - len(self._spare)) if u.pk not in busy]
            self._claimed_at, self._begun = now, 0
        begun, self._spare = self._spare[:room], self._spare[room:]
        self._begun += len(begun)
        for unit in begun:
            self._advance(unit, self._workload.steps(unit), None)

    def _store(self, landed: list[Landing], ledger: Ledger, gate: Gate, erased: set[Any]) -> None:
        """Every attempt is kept, but only the holder of a unit carries on with it."""
        for job, result in landed:
            self._flying.remove(job)
            gate.charge(job.call, job.ticket, result)
            result.attempt.error = result.attempt.error and self._workload.advice_on(job.call, result.attempt.error)
            if job.unit.pk in erased:
                result.attempt.blank()
        Attempt.objects.bulk_create(result.attempt for _, result in landed)
        for job, result in landed:
            if isinstance(result.failure, FatalError):
                self._halt(result.attempt.error or ERASED_ERROR)
            elif job.unit.pk not in self._claims.mine or isinstance(result.failure, AbandonedError):
                continue
            elif self._should_try_again(job, result, ledger):
                self._waiting.append(job)
            else:
                if reason := self._streak.reason_to_stop(job.unit, result, ledger):
                    self._halt(reason)
                self._advance(job.unit, job.steps, replace(result, tries=max(1, job.tries)))

    def _should_try_again(self, job: Job, result: CallResult, ledger: Ledger) -> bool:
        if isinstance(result.failure, FormError | VagueError):
            return self._adapt(job, result.failure, ledger)
        if job.guesses and not isinstance(result.failure, CallError):
            job.remember(job.guesses[-1], ledger)
        job.tries += 1
        seconds = seconds_until_retry(result, job.tries, was_schema_enforced=job.is_schema_enforced)
        job.not_before = time.monotonic() + (seconds or 0)
        return seconds is not None

    def _adapt(self, job: Job, rejection: FormError | VagueError, ledger: Ledger) -> bool:
        """False if no other form is left. A workload that would be worthless in it halts, with the unit still owed."""
        model = job.call.model
        change = job.next_change(rejection, self._providers[model], ledger)
        if Adaptation.NO_TEMPERATURE in change and (objection := self._workload.need_of_temperature(model)):
            self._halt(f"{objection} {storable(str(rejection))}")
        elif change and isinstance(rejection, FormError):
            job.remember(change, ledger)
        return bool(change)

    def _advance(self, unit: Claimable, steps: Steps[Any], result: CallResult | None) -> None:
        try:
            self._waiting.append(Job(unit, steps, steps.send(result) if result else next(steps)))
        except StopIteration as end:
            self._finished.append((unit, end.value))
        except DatabaseError:
            raise
        except Exception as error:  # the other calls in flight still land and are stored
            logger.exception("Work on %s went wrong.", self._workload)
            self._halt(unexpected(error))

    def _settle(self) -> None:
        if self._finished:
            self._workload.settle(self._finished)
            self._finished = []

    def _admit(self, ledger: Ledger, gate: Gate) -> list[Job]:
        admitted: list[Job] = []
        paced: set[ModelSettings] = set()
        try:
            for job in self._waiting:
                model = job.call.model
                if self._is_halted or model in paced or job.not_before > time.monotonic():
                    continue
                provider = self._provider(model)
                if self._is_loading:
                    break  # calls that waited for an SDK would go out in a burst, and be timed with its loading
                if ticket := gate.admit(job.call, job.build(provider, ledger)):
                    job.ticket, job.sent_at = ticket, max(time.time(), ticket.start_at)
                    job.timeout = ledger.timeout
                    admitted.append(job)
                else:
                    paced.add(model)
        except FatalError as error:
            self._halt(self._workload.advice_on(job.call, str(error)))
        except OverBudgetError as over:  # calls in flight mostly cost less than is held for them, so wait for those
            elsewhere = any(shift["calls"] for name, shift in ledger.live_shifts.items() if name != self._name)
            if not (admitted or self._flying or elsewhere):
                self._halt(out_of_money(ledger, over.ceiling))
        self._flying.update(admitted)
        self._waiting = [job for job in self._waiting if job not in self._flying]
        return admitted

    def _provider(self, model: ModelSettings) -> Provider:
        if model not in self._providers:
            provider = open_provider(model)
            provider.check()
            self._providers[model] = provider
            if isinstance(provider, Hosted):
                self._loading.append(self._pool.submit(provider.load))
        return self._providers[model]

    def _report(self, ledger: Ledger) -> None:
        """Tells other shifts that this one is alive, and how much it has in hand."""
        sent = [job.sent_at for job in self._flying if job.call.model.provider != LOCAL]
        own = {"until": self._claims.until.timestamp(), "units": len(self._jobs), "calls": len(sent)}
        if sent:
            own["since"] = math.floor(min(sent))  # in whole seconds, so that few rounds need to write it
        ledger.shifts = ledger.live_shifts | {self._name: own}
        if self._is_over:
            del ledger.shifts[self._name]

    def _halt(self, reason: str) -> None:
        self._is_halted = True
        if halt(self._workload, Halt.STOPPED, reason):
            told = "Its page says why." if self._workload.holds_peoples_words else reason  # a log cannot be erased
            logger.warning("The run %s has stopped. %s", self._workload, told)
