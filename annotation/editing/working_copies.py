"""What the editor does: start a working copy, check it, give it items, and save it as a study."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import UploadedFile

from annotation import limits
from annotation.amendments import Amendment, changes_of_meaning
from annotation.editing import reading, saving
from annotation.editing.text import get_key, line_of_key, set_key, study_text
from annotation.errors import BystanderError, Fault, FaultyFileError, counted
from annotation.files.items import REQUIRED_COLUMNS, read_items
from annotation.files.study import StudyFile, bundled_studies, read_study
from annotation.files.tables import Table
from annotation.files.text import open_text
from annotation.jobs import Result, Work, job_kind, start_job, work_on
from annotation.models import Job, Role, Study, WorkingCopy
from annotation.models.access import digest_of
from annotation.roles import require_creator, require_role

CHECKED_ITEMS = 2_000  # as the researcher types; saving checks them all
ABOUT_THE_ITEMS = ("items_note", "balance_by")
SAMPLE_FILE = "sample.csv"
QUICK_BYTES = 200_000  # a smaller upload is read at once, with no wait for a worker

STARTER = """\
slug: my-study  # part of the raters' link
title: My study
items: items.csv
items_per_rater: 3
ratings_per_item: 3

questions:
  # A column of the items can go in a question: {actor}
  - key: wrong
    type: scale  # or choice, multi, pick_and_rate, text
    text: How wrong is it?
    options: {1: Not at all, 2: Somewhat, 3: Very}
"""


def start_from_text(text: str, *, user: User) -> WorkingCopy:
    slug = get_key(text, "slug")
    if slug and (free := saving.free_slug(slug)) != slug:
        text, slug = set_key(text, "slug", free), free
    return WorkingCopy.objects.create(user=user, text=text, name=reading.shown_name(slug) or "A new study")


def start_from_upload(upload: UploadedFile, *, user: User) -> WorkingCopy:
    with reading.on_disk(upload) as path:
        text = open_text(path, limits.STUDY_FILE_BYTES).read()
    return start_from_text(reading.tidy(text), user=user)


def start_from_bundled(name: str, *, user: User) -> WorkingCopy:
    path = bundled_studies()[name]
    copy, file = start_from_text(path.read_text(encoding="utf-8"), user=user), read_study(path)
    copy.folder.mkdir(mode=0o700, parents=True)
    copy.items_file = reading.write_items(copy.folder / "items.csv", file.items).name
    copy.item_count = len(file.items)
    reading.write_items(copy.folder / SAMPLE_FILE, file.items[:CHECKED_ITEMS])
    copy.save()
    return copy


def start_from_study(study: Study, *, user: User) -> WorkingCopy:
    """A copy gets a completion code of its own, or the first study's raters could claim to have done it."""
    completion = study.spec.completion.model_copy(update={"code": None})
    copy = start_from_text(study_text(study, study.spec.model_copy(update={"completion": completion})), user=user)
    copy.source, copy.item_count = study.slug, study.items.count()
    copy.save()
    return copy


def start_editing(study: Study, *, user: User) -> WorkingCopy:
    """Unsaved changes from an earlier visit are taken up again."""
    text = study_text(study)
    for earlier in WorkingCopy.objects.filter(user=user, source=study.slug).exclude(source_version=""):
        if earlier.items_file or digest_of(earlier.text) != earlier.source_version:
            return earlier
        discard(earlier)
    return WorkingCopy.objects.create(
        user=user,
        text=text,
        name=study.slug,
        source=study.slug,
        source_version=digest_of(text),
        item_count=study.items.count(),
    )


def source_of(copy: WorkingCopy) -> Study | None:
    """Raises PermissionDenied if the copy's user has lost the right to go on with it."""
    if source := Study.objects.filter(slug=copy.source).first():
        require_role(copy.user, source, Role.OWNER)
    else:
        require_creator(copy.user)
    return source


def target_of(copy: WorkingCopy) -> Study | None:
    """The study that saving would change. Under another slug, it makes a new one."""
    source = source_of(copy)
    return source if copy.source_version and get_key(copy.text, "slug") == copy.source else None


def is_behind(copy: WorkingCopy, target: Study) -> bool:
    return copy.source_version != digest_of(study_text(target))


def set_text(copy: WorkingCopy, text: str) -> None:
    copy.text, copy.refusal = reading.tidy(text), ""
    copy.name = reading.shown_name(get_key(copy.text, "slug")) or copy.name
    copy.save(update_fields=["text", "name", "refusal", "updated_at"])


def discard(copy: WorkingCopy) -> None:
    folder = copy.folder
    copy.delete()
    shutil.rmtree(folder, ignore_errors=True)


def read(copy: WorkingCopy, *, is_whole: bool) -> StudyFile:
    source, items = source_of(copy), None
    is_whole = is_whole or copy.item_count <= CHECKED_ITEMS
    with TemporaryDirectory() as folder:
        if copy.items_file:
            items = copy.folder / (copy.items_file if is_whole else SAMPLE_FILE)
        elif source:
            rows = reading.stored_items(source, None if is_whole else CHECKED_ITEMS)
            items = reading.write_items(Path(folder) / "items.csv", rows)
        return reading.read_typed_study(copy.text, items, copy.items_name)


@dataclass(frozen=True)
class Verdict:
    file: StudyFile | None = None  # with at most CHECKED_ITEMS items
    faults: list[Fault] = field(default_factory=list)
    moves: list[str] = field(default_factory=list)  # whose standing saving would change


def check(copy: WorkingCopy) -> Verdict:
    try:
        file = read(copy, is_whole=False)
    except FaultyFileError as error:
        return Verdict(faults=error.faults)
    target = target_of(copy)
    if target is None and Study.objects.filter(slug=file.spec.slug).exists():
        return Verdict(file, [fault_at(copy, "slug", str(saving.taken_error(file.spec.slug)))])
    if target is None or not target.respondents.exists():
        return Verdict(file)
    refusals = list(changes_of_meaning(target, file.spec))
    given, stored = file.items[:CHECKED_ITEMS], reading.stored_items(target, CHECKED_ITEMS)
    if [(row.key, row.text, row.scenario) for row in given] != [(row.key, row.text, row.scenario) for row in stored]:
        refusals.append("items cannot change.")
    if refusals:
        return Verdict(file, [fault_at(copy, why.split()[0], f"{why} {saving.AS_A_COPY}") for why in refusals])
    return Verdict(file, moves=Amendment(target, file.spec).moves() if file.spec.checks != target.spec.checks else [])


def fault_at(copy: WorkingCopy, key: str, message: str) -> Fault:
    return Fault(reading.STUDY_FILE, line_of_key(copy.text, key), message)


def upload_items(copy: WorkingCopy, upload: UploadedFile) -> Job:
    name = reading.shown_name(upload.name or "")
    files = {reading.stored_name(name): upload}
    job = start_job(take_items, user=copy.user, arguments={"copy_id": str(copy.pk), "name": name}, files=files)
    if (upload.size or 0) <= QUICK_BYTES:
        work_on(job.pk)
    return job


def save(copy: WorkingCopy, *, may_move: bool = False) -> Job:
    job = start_job(save_study, user=copy.user, arguments={"copy_id": str(copy.pk), "may_move": may_move})
    if copy.item_count <= CHECKED_ITEMS:
        work_on(job.pk)
    return job


@job_kind("Reading the items")
def take_items(work: Work, *, copy_id: str, name: str) -> Result:
    copy, path = find_copy(copy_id), work.folder / reading.stored_name(name)
    work.report(note=f"Reading {name}")
    try:
        with reading.faults_named({path: name}):
            table = Table(path, REQUIRED_COLUMNS)
            items = read_items(table, piped=())
            table.raise_faults()
    except BystanderError as error:
        return refused(copy, error)
    shutil.rmtree(copy.folder, ignore_errors=True)
    copy.folder.mkdir(mode=0o700, parents=True)
    shutil.copyfile(path, copy.folder / path.name)
    reading.write_items(copy.folder / SAMPLE_FILE, items[:CHECKED_ITEMS])
    copy, notice = find_copy(copy_id), f"{name} holds {counted(len(items), 'item')}."
    for key in ABOUT_THE_ITEMS if copy.item_count and not copy.items_name else ():
        if line_of_key(copy.text, key):
            copy.text = set_key(copy.text, key, None)
            notice += f" The key {key} was about the earlier items, so it is gone."
    copy.text, copy.refusal = set_key(copy.text, "items", name), ""
    copy.items_file, copy.items_name, copy.item_count = path.name, name, len(items)
    copy.save()
    return Result(link=copy.get_absolute_url(), notice=notice)


@job_kind("Saving the study", is_repeatable=False)
def save_study(work: Work, *, copy_id: str, may_move: bool) -> Result:
    copy = find_copy(copy_id)
    try:
        work.report(note="Checking every item")
        file, target = read(copy, is_whole=True), target_of(copy)
        work.report(note=f"Storing {counted(len(file.items), 'item')}")
        if target:
            study = saving.change_study(target, file, copy.text, user=copy.user, may_move=may_move)
        else:
            study = saving.add_study(file, copy.text, user=copy.user)
    except (BystanderError, PermissionDenied) as error:
        return refused(copy, error)
    discard(copy)
    is_reset = target and target.state != study.state
    notice = "The study is saved." + (" It is a draft again, so open it when it is ready." if is_reset else "")
    return Result(link=study.get_absolute_url(), notice=notice)


def find_copy(copy_id: str) -> WorkingCopy:
    if copy := WorkingCopy.objects.filter(pk=copy_id).first():
        return copy
    raise BystanderError("These changes have already been saved or discarded.")


def refused(copy: WorkingCopy, error: Exception) -> Result:
    """Back to the editor, where the fault can be put right."""
    WorkingCopy.objects.filter(pk=copy.pk).update(refusal=reading.tidy(str(error)))
    return Result(link=copy.get_absolute_url())
