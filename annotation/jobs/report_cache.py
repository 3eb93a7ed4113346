"""Keeps a built report in its job's folder, and has it built again once what it shows has changed."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, ClassVar

from django.http import FileResponse
from django.utils import timezone
from django.utils.safestring import SafeString, mark_safe

from annotation.accounts.roles import Visitor
from annotation.jobs.running import JobKind, Work, find_job, start_job
from annotation.models import Job, Study

BODY_FILE = "body.html"
# A build sets this in its result's data if the fingerprint changed while it worked.
WAS_OVERTAKEN = "was_overtaken"
# While answers keep arriving every build is out of date as it ends, and a waiting page would start them forever.
PAUSE_AFTER_OVERTAKEN = timedelta(seconds=15)


@dataclass(frozen=True)
class Builds:
    """What a report's page has to show, and what it waits for."""

    shown: Job | None  # the newest that has finished
    awaited: Job | None  # on its way, or failed
    is_current: bool

    def body(self) -> SafeString:
        """The HTML of the build that is shown, or nothing."""
        html = (self.shown.folder / BODY_FILE).read_text(encoding="utf-8") if self.shown else ""
        return mark_safe(html)


class CachedReport(ABC):
    """A report that a job builds. A subclass names the job, and says how to tell that the data has changed."""

    kind: ClassVar[JobKind]
    study: Study | None = None  # whose members share its builds

    @abstractmethod
    def arguments(self) -> dict[str, Any]:
        """What the job's function is given."""

    @abstractmethod
    def fingerprint(self) -> str:
        """Text that changes whenever the report would."""

    def may_show(self, build: Job) -> bool:
        """Whether a build may still be shown, although it is perhaps out of date."""
        return build.is_finished

    def find_or_start(self, user: Visitor | None = None) -> Builds:
        """Finds the build to show, and starts another if that is out of date and none is on its way."""
        fingerprint = self.fingerprint()
        current = find_job(self.kind, study=self.study, key=fingerprint)
        if current and current.is_finished:
            return Builds(shown=current, awaited=None, is_current=True)

        history = self.history()
        newest = next((build for build in history if build.is_finished), None)
        shown = newest if newest and self.may_show(newest) else None
        awaited = current or next((build for build in history if not build.has_ended), None)
        is_pausing = shown is not None and was_just_overtaken(shown)
        if not awaited and not is_pausing:
            awaited = start_job(self.kind, study=self.study, user=user, arguments=self.arguments(), key=fingerprint)
        return Builds(shown, awaited, is_current=False)

    def find_by_id(self, build_id: str) -> Job | None:
        """Finds a build that a page showed, if it may still be shown."""
        for build in self.history():
            if str(build.pk) == build_id and self.may_show(build):
                return build
        return None

    def history(self) -> list[Job]:
        """The study's builds of this report, newest first. A report of no study shows only its current build."""
        if self.study is None:
            return []
        arguments = self.arguments()
        builds = self.study.jobs.filter(kind=self.kind.name).order_by("-created_at")
        return [build for build in builds if build.arguments == arguments]


def was_just_overtaken(build: Job) -> bool:
    if not (build.result["data"].get(WAS_OVERTAKEN) and build.ended_at):
        return False
    return timezone.now() - build.ended_at < PAUSE_AFTER_OVERTAKEN


def save_body(work: Work, html: str) -> None:
    """Keeps the HTML that the report's page will show."""
    (work.folder / BODY_FILE).write_text(html, encoding="utf-8")


def serve_file(build: Job, name: str, *, prefix: str) -> FileResponse:
    """Sends one of a build's files as a download."""
    return FileResponse((build.folder / name).open("rb"), as_attachment=True, filename=f"{prefix}-{name}")
