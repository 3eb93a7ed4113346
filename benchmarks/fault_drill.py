"""Breaks a running install in each way that a launch day might, while raters answer and a model run goes on.

    .venv/bin/python benchmarks/fault_drill.py

It starts its own servers, on loopback and in a temporary folder, and needs Linux. It exits non-zero unless every
answer that was acknowledged is stored once, every rater resumes and finishes, and every error page says to try again
and keeps what was entered. The raters are scripted, and the model is a stand-in. See docs/deployment.md.
"""

import argparse
import os
import resource
import shutil
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import psycopg

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.support import crowd as raters
from tests.support.install import Install, eventually
from tests.support.model_server import ModelServer, first_options
from tests.support.services import Caddy, Postgres, Redis, find_pg_ctl, free_port

ITEMS, SAMPLES = 20, 30
OUTAGE_SECONDS = 2
# PostgreSQL then gives the error of a full disk on each write, for as long as `full_disk` has a row.
FULL_DISK_SWITCH = """
create table full_disk ();
create function refuse() returns trigger language plpgsql as $$ begin
    if exists (select from full_disk) then raise disk_full using message = 'No space left on device'; end if;
    return null;
end $$;
do $$ declare name text; begin
    for name in select tablename from pg_tables where schemaname = 'public' and tablename <> 'full_disk' loop
        execute format('create trigger refuse before insert or update or delete on %I execute function refuse()', name);
    end loop;
end $$;
"""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise AssertionError(complaint)


class Drill:
    def __init__(self, stack: ExitStack, *, has_services: bool, size: int) -> None:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="bystander-drill-")))
        self.size, self.is_over, self.earlier_logs = size, Event(), ""
        self.model = stack.enter_context(ModelServer())
        self.model.respond = self.answer_slowly
        self.model.handle_error = lambda *_: None  # a killed worker leaves half a request
        self.postgres = stack.enter_context(Postgres()) if has_services else None
        self.redis = stack.enter_context(Redis()) if has_services else None
        self.proxy = stack.enter_context(Caddy(folder)) if shutil.which("caddy") else None
        self.port = self.proxy.web_port if self.proxy else free_port()

        self.install = install = stack.enter_context(Install(folder))
        install.env.pop("REDIS_URL", None)
        install.env |= {"BYSTANDER_PUBLIC_URL": self.proxy.url if self.proxy else "", "BYSTANDER_ENTRY_LIMIT": "999999"}
        if self.postgres and self.redis:
            install.env |= {"DATABASE_URL": self.postgres.new_database(), "REDIS_URL": self.redis.url}
        raters.open_study(install, ITEMS)
        if self.postgres:
            self.sql(FULL_DISK_SWITCH)
        install.up(port=self.port)
        options = ("--base-url", self.model.url, "--samples", SAMPLES, "--concurrency", 2)
        install.run("run", raters.SLUG, "--model", "openai:stand-in", *options)
        eventually(lambda: self.model.requests)
        self.crowd = raters.Crowd(install.url, size, self.proxy.trust if self.proxy else True)

    def answer_slowly(self, request: dict[str, Any]) -> Any:
        """So that the run lasts through every fault."""
        self.is_over.wait(1)
        return first_options(request)

    def sql(self, statements: str) -> None:
        with psycopg.connect(self.install.env["DATABASE_URL"], autocommit=True) as connection:
            connection.execute(statements)

    def faults(self) -> Iterator[tuple[str, Callable[[], None]]]:
        yield "kill -9 gunicorn's main process", lambda: self.kill("gunicorn", with_its_children=False)
        yield "kill -9 all of gunicorn", lambda: self.kill("gunicorn")
        yield "kill -9 the worker", lambda: self.kill("celery")
        if self.postgres:
            yield "crash and restart PostgreSQL", self.restart_postgres
            yield "kill -9 and restart Redis", self.restart_redis
        yield "fill the disk", self.fill_disk
        yield "kill -9 everything, and start again", self.kill_everything

    def kill(self, program: str, *, with_its_children: bool = True) -> None:
        main, family = eventually(lambda: self.install.child(program)), self.install.processes(program)
        for pid in family if with_its_children else [main]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        eventually(lambda: self.install.child(program) and not family.keys() & self.install.processes().keys())

    @contextmanager
    def until_raters_meet(self, setback: str) -> Iterator[None]:
        goal = self.crowd.setbacks[setback] + self.size
        yield
        time.sleep(OUTAGE_SECONDS)
        self.crowd.wait_for(lambda: self.crowd.setbacks[setback] >= goal)

    def restart_postgres(self) -> None:
        with self.until_raters_meet(raters.OWN_PAGE):
            self.postgres.stop()
        self.postgres.start()

    def restart_redis(self) -> None:
        self.redis.stop()
        time.sleep(OUTAGE_SECONDS)
        self.crowd.wait_for_pages(self.size)  # raters do not need it
        self.redis.start()

    def fill_disk(self) -> None:
        """No process of the install can write a byte to any file, its log included."""
        with self.until_raters_meet(raters.OWN_PAGE):
            self.limit_file_size(0)
            if self.postgres:
                self.sql("insert into full_disk default values")
        self.limit_file_size(resource.getrlimit(resource.RLIMIT_FSIZE)[0])
        if self.postgres:
            self.sql("delete from full_disk")

    def limit_file_size(self, size: int) -> None:
        for pid in self.install.processes():
            with suppress(ProcessLookupError):
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))

    def kill_everything(self) -> None:
        with self.until_raters_meet(raters.PROXY_PAGE if self.proxy else raters.NO_PAGE):
            self.install.kill()
        self.earlier_logs += self.install.log
        self.install.up(port=self.port)

    def run(self) -> None:
        with self.crowd as crowd:
            crowd.wait_for_pages(2 * self.size)
            for name, cause in self.faults():
                before, began = Counter(crowd.setbacks), time.monotonic()
                cause()
                crowd.wait_for_pages(2 * self.size)
                met = ", ".join(f"{setback} × {times}" for setback, times in (crowd.setbacks - before).items())
                print(f"  {name:38}{time.monotonic() - began:5.1f} s   {met or 'no rater noticed'}", flush=True)
                # No proxy can take back a reply that has begun, so a dying web server may cut off one for each rater.
                may_drop = self.size if "gunicorn" in name or "everything" in name else 0
                dropped = (crowd.setbacks - before)[raters.NO_PAGE]
                require(not self.proxy or dropped <= may_drop, "raters behind the proxy got no page at all")
        self.is_over.set()
        self.check_raters()
        self.check_run()
        self.check_logs()

    def check_raters(self) -> None:
        crowd = self.crowd
        require(not crowd.complaints, "; ".join(crowd.complaints))
        accepted, stored = (
            Counter(frozenset(sheet.items()) for sheet in sheets)
            for sheets in (crowd.accepted, raters.stored_sheets(self.install))
        )
        require(accepted == stored, f"{(accepted - stored).total()} pages lost, {(stored - accepted).total()} to spare")
        print(f"  {accepted.total():,} pages were acknowledged, and each is stored once, as it was entered.")
        print(f"  All {crowd.finished:,} raters finished, and {crowd.resumed:,} resumed from their link after a fault.")

    def check_run(self) -> None:
        """Nobody tells it to resume. A dead worker's claims lapse by themselves, within half a minute."""
        eventually(lambda: len(self.model.requests) >= ITEMS * SAMPLES)
        eventually(lambda: time.sleep(3) or len(raters.stored_sheets(self.install, "model")) == ITEMS * SAMPLES)
        print(f"  The run stored its {ITEMS * SAMPLES} samples once each, from {len(self.model.requests)} calls.")

    def check_logs(self) -> None:
        logs = self.earlier_logs + self.install.log + (self.proxy.log if self.proxy else "")
        secrets = [raters.ID_PREFIX, *(address.split("/")[-2] for address in self.crowd.addresses)]
        require(not any(secret in logs for secret in secrets), "a log holds a rater's id or secret address")
        print(f"  None of the {len(logs.splitlines()):,} lines of log holds a rater's id or secret address.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--raters", type=int, default=25, help="at once (default: %(default)s)")
    parser.add_argument("--only", choices=["sqlite", "postgresql"], help="one set-up (default: both)")
    options = parser.parse_args()
    if sys.platform != "linux" or options.raters < 1:
        parser.error("the drill needs Linux, and at least one rater")
    if not shutil.which("caddy"):
        print("Caddy is not on the PATH, so there is no proxy: a dead web server drops its connections.")
    for name in [options.only] if options.only else ["sqlite", "postgresql"]:
        has_services = name == "postgresql"
        if has_services and not (find_pg_ctl() and shutil.which("redis-server")):
            sys.exit("The rest of the drill needs PostgreSQL and Redis. Install them, or pass --only sqlite.")
        print(
            f"{'PostgreSQL and Redis' if has_services else 'SQLite'}, with {options.raters} raters at once", flush=True
        )
        with ExitStack() as stack:
            drill = Drill(stack, has_services=has_services, size=options.raters)
            try:
                drill.run()
            except AssertionError as failure:
                sys.exit(f"{drill.install.log[-3000:]}\nThe drill failed: {failure}")
    print("The drill passed.")


if __name__ == "__main__":
    main()
