"""What happens when a study is changed by someone else while it is open in the editor."""

from dataclasses import dataclass
from difflib import unified_diff
from itertools import islice

from annotation.editing.text import entries_of, set_entry, study_text
from annotation.models import AuditEntry, Study, WorkingCopy
from annotation.models.access import digest_of

CHANGED_MEANWHILE = "The study has changed since you began, and saving would undo that. Nothing was saved."
LINES_SHOWN = 200
CHANGES_IN_THE_LOG = ("changed settings", "replaced the draft", "created")


@dataclass(frozen=True)
class Conflict:
    version: str  # of the study as it is now
    lines: list[str]  # a diff
    is_mergeable: bool  # if not, the diff is against the copy's text, since what that began from is not known
    clashes: list[str]  # keys that both have changed
    has_other_items: bool
    last_change: AuditEntry | None


def is_behind(copy: WorkingCopy, target: Study) -> bool:
    """Whether the study has changed since the copy was begun."""
    return copy.source_version != digest_of(study_text(target)) or would_replace_new_items(copy, target)


def would_replace_new_items(copy: WorkingCopy, target: Study) -> bool:
    """Whether saving the copy's items would undo someone else's upload.

    Other items make a new draft, whose file may read the same as the old one's.
    """
    return bool(copy.items_file) and copy.source_number not in (None, target.pk)


def conflict_of(copy: WorkingCopy, target: Study) -> Conflict | None:
    if not is_behind(copy, target):
        return None
    current = study_text(target)
    is_mergeable = can_merge(copy, current)
    before = copy.source_text if is_mergeable else copy.text
    diff = unified_diff(before.splitlines(), current.splitlines(), n=1, lineterm="")
    theirs = changes(copy.source_text, current) if is_mergeable else {}
    mine = changes(copy.source_text, copy.text)
    return Conflict(
        version=digest_of(current),
        lines=["…" if line.startswith("@@") else line for line in islice(diff, 3, LINES_SHOWN)],  # past its headings
        is_mergeable=is_mergeable,
        clashes=[key for key in theirs if key in mine and mine[key] != theirs[key]],
        has_other_items=would_replace_new_items(copy, target),
        last_change=target.audit_entries.filter(action__in=CHANGES_IN_THE_LOG).order_by("pk").last(),
    )


def can_merge(copy: WorkingCopy, current: str) -> bool:
    return all(entries_of(text) for text in (copy.source_text, copy.text, current))


def changes(before: str, after: str) -> dict[str, str]:
    """The top-level entries that differ, as `after` has them. One that is gone is empty."""
    old, new = entries_of(before), entries_of(after)
    return {key: new.get(key, "") for key in old | new if old.get(key) != new.get(key)}


def catch_up(copy: WorkingCopy, target: Study, version: str, *, merge: bool) -> None:
    """Lets the copy be saved over `version`, if that is still the study's.

    A merge takes in the keys that only the others have changed.
    """
    current = study_text(target)
    if version != digest_of(current) or (merge and not can_merge(copy, current)):
        return
    if merge:
        mine = changes(copy.source_text, copy.text)
        for key, entry in changes(copy.source_text, current).items():
            if key not in mine:
                copy.text = set_entry(copy.text, key, entry)
    copy.source_text, copy.source_version, copy.source_number = current, version, target.pk
    copy.save()
