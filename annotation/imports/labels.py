"""Under which labels a study keeps a file's people, so that nobody is in it twice and nobody erased comes back."""

import re

from annotation.errors import BystanderError, counted
from annotation.files.file_warnings import warn_about_file
from annotation.files.ratings.alike_raters import warn_of_near_names
from annotation.files.ratings.ratings_file import RatingsFile
from annotation.imports.memory import memory_of
from annotation.models import Respondent, Study
from annotation.privacy.erased_ids import ErasedIds

EMAIL_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
SHORTEST_HIDDEN_ID = 3  # a shorter one is in a file's name by chance


def name_people(study: Study, file: RatingsFile, *, pseudonyms: bool = False) -> None:
    """Gives the file's people their labels.

    Someone whom the study has already, under their id or its pseudonym, keeps the label that they have.
    """
    ids = [label for label, source in file.sources.items() if source.is_person]
    file.logged_name = without_ids(file.logged_name, ids)
    ids = leave_out_erased(study, file, ids)
    hides_ids = pseudonyms or file.has_foreign_ids
    present = set(study.respondents.exclude(kind=Respondent.Kind.MODEL).values_list("label", flat=True))
    warn_of_near_names(file, present - file.sources.keys())
    if hides_ids or present:
        labels = labels_for(study, file, ids, present, hides_ids=hides_ids)
        file.rename_people(lambda given: labels[given])
    newcomers = file.sources.keys() - present
    addresses = sum(1 for label in ids if "@" in label and label in newcomers and EMAIL_ADDRESS.fullmatch(label))
    if addresses:
        advice = "Import with pseudonyms (at a terminal, --pseudonyms) to hide them."
        warn_about_file(
            file.path, None, f"Viewers will see the e-mail address of {counted(addresses, 'rater')}. {advice}"
        )


def leave_out_erased(study: Study, file: RatingsFile, ids: list[str]) -> list[str]:
    file.erasures_heeded = study.erasures.count()
    erased = ErasedIds(study)
    gone = {label for label in ids if label in erased} if erased else set()
    if gone:
        file.notes["Raters who were erased, left out"] = len(gone)
        file.remove(lambda key, _: key[0] in gone)
    return [label for label in ids if label not in gone]


def labels_for(
    study: Study, file: RatingsFile, ids: list[str], present: set[str], *, hides_ids: bool
) -> dict[str, str]:
    pseudonym = memory_of(study).pseudonym
    labels = {}
    for given in ids:
        wanted, other = (pseudonym(given), given) if hides_ids else (given, pseudonym(given))
        labels[given] = other if other in present and wanted not in present else wanted
        if labels[given] != wanted:
            kept = "the names in this file, not pseudonyms" if hides_ids else "pseudonyms"
            file.notes[f"Raters already in the study under {kept}, which they keep"] += 1
    if len(set(labels.values())) < len(labels):
        raise BystanderError("This file has the same rater under their own name and under their pseudonym. Keep one.")
    return labels


def without_ids(name: str, ids: list[str]) -> str:
    """Takes raters' ids out of a file's name. It is often named after its rater, and goes into the log for good."""
    folded = name.casefold()
    for label in ids:
        if len(label) >= SHORTEST_HIDDEN_ID and label.casefold() in folded:
            name = re.sub(rf"(?<![^\W_]){re.escape(label)}(?![^\W_])", "…", name, flags=re.IGNORECASE)
    return name
