"""Works through a run's samples, with several calls in flight. Any number of shifts can share a run."""

import logging
import random
import time
import uuid
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from threading import Event

from runs import claims
from runs.calls import CallResult, call
from runs.models import Run, Sample
from runs.prompts import build_prompt
from runs.providers import open_provider
from runs.providers.base import CallError, FatalError, PassingError, Provider, Request
from runs.starting import stop_run

logger = logging.getLogger(__name__)

MAX_CONCURRENCY = 512
MAX_TRIES = 4
FIRST_BACKOFF_SECONDS = 0.5
FAILURES_IN_A_ROW_TO_STOP = 12  # by then the fault lies with the server, not with the items
RENEW_SECONDS = claims.CLAIM_LIFE.total_seconds() / 6


@dataclass
class Job:
    sample: Sample
    request: Request
    tries: int = 0


class Shift:
    """Threads only call the model. All database work stays on the thread that runs the shift."""

    def __init__(self, run: Run, leaving: Event) -> None:
        self._run, self._leaving = run, leaving
        self._name = uuid.uuid4().hex
        self._pool = ThreadPoolExecutor(MAX_CONCURRENCY)
        self._jobs: dict[Future[CallResult | None], Job] = {}
        self._stopped = Event()
        self._failed_in_a_row: list[Sample] = []

    def work(self) -> None:
        """Returns when nothing is left to claim, the run is stopped, or `leaving` is set and the calls have landed."""
        try:
            self._work_with(open_provider(self._run.model))
        except FatalError as error:
            self._stop(str(error))
        except Exception as error:
            self._stop(f"An unexpected {type(error).__name__} occurred. The worker's log has the details.")
            raise
        finally:
            self._stopped.set()
            self._pool.shutdown(wait=False)
            claims.release(self._run, self._name)

    def _work_with(self, provider: Provider) -> None:
        self._take_on_more(provider)
        renewed = time.monotonic()
        while self._jobs:
            landed, _ = wait(self._jobs, timeout=1, return_when=FIRST_COMPLETED)
            if self._leaving.is_set() and not self._stopped.is_set():
                logger.warning("Letting the calls of %s that are in flight land.", self._run)
                self._stopped.set()
            if time.monotonic() - renewed > RENEW_SECONDS:
                claims.renew(self._run, self._name)
                renewed = time.monotonic()
            for future in landed:
                job = self._jobs.pop(future)
                if result := future.result():
                    self._settle(provider, job, result)
            if landed:
                self._take_on_more(provider)

    def _take_on_more(self, provider: Provider) -> None:
        if self._stopped.is_set() or self._leaving.is_set():
            return
        for sample in claims.claim(self._run, self._name):
            self._start(provider, Job(sample, provider.build_request(build_prompt(self._run.study, sample.item))))

    def _start(self, provider: Provider, job: Job, delay: float = 0) -> None:
        instrument = self._run.study.instrument

        def call_unless_stopped() -> CallResult | None:
            return None if self._stopped.wait(delay) else call(provider, job.request, instrument)

        job.tries += 1
        self._jobs[self._pool.submit(call_unless_stopped)] = job

    def _settle(self, provider: Provider, job: Job, result: CallResult) -> None:
        failure = result.failure
        if isinstance(failure, FatalError):
            claims.record(job.sample, result, is_final=False)
            self._stop(result.attempt.error)
        elif isinstance(failure, PassingError) and job.tries < MAX_TRIES:
            claims.record(job.sample, result, is_final=False)
            backoff = FIRST_BACKOFF_SECONDS * 2 ** (job.tries - 1) * random.uniform(0.5, 1.5)
            self._start(provider, job, delay=max(backoff, failure.retry_after))
        else:
            claims.record(job.sample, result, is_final=True)
            self._failed_in_a_row = [*self._failed_in_a_row, job.sample] if failure else []
            if self._is_hopeless(failure):
                self._stop(f"{len(self._failed_in_a_row)} samples in a row failed. The last: {result.attempt.error}")

    def _is_hopeless(self, failure: CallError | None) -> bool:
        if isinstance(failure, PassingError):
            return len(self._failed_in_a_row) >= FAILURES_IN_A_ROW_TO_STOP
        # A rejected request may be down to its item, and a stretch of those must not block the rest for good.
        items = {sample.item_id for sample in self._failed_in_a_row}
        return len(items) >= FAILURES_IN_A_ROW_TO_STOP and not self._run.respondent.responses.exists()

    def _stop(self, reason: str) -> None:
        self._stopped.set()
        if stop_run(self._run, reason):
            logger.warning("The run %s has stopped. %s", self._run, reason)
