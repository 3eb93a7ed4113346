"""What the editor does: start a working copy, check it, give it items, and save it as a study."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import UploadedFile

from annotation import limits
from annotation.editing import reading, saving
from annotation.editing.text import get_key, set_key, study_text, top_level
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
SAMPLE_FILE = "sample.csv"
QUICK_BYTES = 200_000  # a smaller upload is read at once, with no wait for a worker

STARTER = """\
slug: my-study  # part of the raters' link
title: My study
items: items.csv
items_per_rater: 3
ratings_per_item: 3

questions:
  # A question can use any column of the items, such as {actor}.
  - key: wrong
    type: scale  # or choice, multi, pick_and_rate, text
    text: How wrong is it?
    options: {1: Not at all, 2: A little, 3: Somewhat, 4: Very, 5: Extremely}
"""


def start_from_text(text: str, *, user: User) -> WorkingCopy:
    slug = get_key(text, "slug")
    if slug and (free := saving.free_slug(slug)) != slug:
        text, slug = set_key(text, "slug", free), free
    return WorkingCopy.objects.create(user=user, text=text, name=reading.shown_name(slug) or "A new study")


def start_from_upload(upload: UploadedFile, *, user: User) -> WorkingCopy:
    with TemporaryDirectory() as folder:
        path = Path(folder) / reading.STUDY_FILE
        path.write_bytes(upload.read(limits.STUDY_FILE_BYTES + 1))
        with reading.faults_named({path: reading.shown_name(upload.name or path.name)}):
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
    copy = start_from_text(study_text(study, saving.with_code(study.spec, None)), user=user)
    copy.source, copy.item_count = study.slug, study.items.count()
    copy.save()
    return copy


def start_editing(study: Study, *, user: User) -> WorkingCopy:
    """Unsaved changes from an earlier visit are taken up again."""
    text = study_text(study)
    for earlier in user.working_copies.filter(source=study.slug).exclude(source_version=""):
        if earlier.items_file or digest_of(earlier.text) != earlier.source_version:
            return earlier
        discard(earlier)
    return user.working_copies.create(
        text=text, name=study.slug, source=study.slug, source_version=digest_of(text), item_count=study.items.count()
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


def check(copy: WorkingCopy) -> Verdict:
    try:
        file = read(copy, is_whole=False)
    except FaultyFileError as error:
        return Verdict(faults=error.faults)
    target, faults = target_of(copy), []
    if target is None and Study.objects.filter(slug=file.spec.slug).exists():
        faults.append(fault_at(copy, "slug", saving.taken_error(file.spec.slug)))
    if target and target.respondents.exists():
        keys = saving.keys_of_meaning(target, file.spec)
        if copy.items_file and file.items != reading.stored_items(target, CHECKED_ITEMS):
            keys.append("items")
        faults += [fault_at(copy, key, saving.has_answers_error([key])) for key in keys]
    return Verdict(file, faults)


def fault_at(copy: WorkingCopy, key: str, error: BystanderError) -> Fault:
    root = top_level(copy.text)
    lines = (name.start_mark.line + 1 for name, _ in (root.value if root else []) if name.value == key)
    return Fault(reading.STUDY_FILE, next(lines, None), str(error))


def upload_items(copy: WorkingCopy, upload: UploadedFile) -> Job:
    name = reading.shown_name(upload.name or "")
    files = {reading.stored_name(name): upload}
    job = start_job(take_items, user=copy.user, arguments={"copy_id": str(copy.pk), "name": name}, files=files)
    if (upload.size or 0) <= QUICK_BYTES:
        work_on(job.pk)
    return job


def save(copy: WorkingCopy) -> Job:
    key = f"{copy.pk} {copy.updated_at}"
    job = start_job(save_study, user=copy.user, arguments={"copy_id": str(copy.pk)}, key=key)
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
    if copy.item_count and not copy.items_name and get_key(copy.text, "items_note"):
        copy.text = set_key(copy.text, "items_note", None)
        notice += " The key items_note described the earlier items, so it is gone."
    copy.text, copy.refusal = set_key(copy.text, "items", name), ""
    copy.items_file, copy.items_name, copy.item_count = path.name, name, len(items)
    copy.save()
    return Result(link=copy.get_absolute_url(), notice=notice)


@job_kind("Saving the study", is_repeatable=False)
def save_study(work: Work, *, copy_id: str) -> Result:
    copy = find_copy(copy_id)
    try:
        work.report(note="Checking every item")
        file, target = read(copy, is_whole=True), target_of(copy)
        work.report(note=f"Storing {counted(len(file.items), 'item')}")
        if target:
            study = saving.change_study(target, file, copy.text, user=copy.user)
        else:
            study = saving.add_study(file, copy.text, user=copy.user)
    except (BystanderError, PermissionDenied) as error:
        return refused(copy, error)
    discard(copy)
    is_reset = target and target.state != study.state
    notice = "The study is saved." + (" It is a draft again, so open it when it is ready." if is_reset else "")
    return Result(link=study.get_absolute_url(), notice=notice)


def find_copy(copy_id: Any) -> WorkingCopy:
    if copy := WorkingCopy.objects.filter(pk=copy_id).first():
        return copy
    raise BystanderError("These changes have already been saved or discarded.")


def refused(copy: WorkingCopy, error: Exception) -> Result:
    """Back to the editor, where the fault can be put right."""
    WorkingCopy.objects.filter(pk=copy.pk).update(refusal=reading.tidy(str(error)))
    return Result(link=copy.get_absolute_url())
