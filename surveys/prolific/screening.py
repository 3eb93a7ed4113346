"""Prolific's rule that whoever is screened out inside a study is paid, and its pause when the slots run out."""

from collections.abc import Sequence

from annotation.errors import counted
from annotation.models import Study
from surveys.models import Listing
from surveys.prolific.api_replies import RemoteSubmission, Status


def pays_for_screening(study: Study, listings: Sequence[Listing]) -> bool:
    """Whether screened-out raters are paid. What Prolific has been told counts, and the study file only until then."""
    known = [listing for listing in listings if listing.project]  # the others have not been read in full
    if known:
        return all(listing.screen_out_places for listing in known)
    return bool(study.spec.recruitment.screen_out_reward)


def unpaid_screening_warning(study: Study, *, is_paid: bool) -> str:
    """The warning, or nothing if no screener turns anyone away unpaid."""
    turns_raters_away = any(check.screening_question and check.action == "exclude" for check in study.spec.checks)
    if is_paid or not turns_raters_away:
        return ""
    return (
        "Raters whom the screener turns away are not paid. Prolific allows that only if its question repeats one of "
        "the study's prescreeners, word for word. Otherwise pay them: set recruitment.screen_out_reward and "
        "screen_out_places before you make the draft, or add paid screening on Prolific."
    )


def why_paused(listing: Listing, submissions: Sequence[RemoteSubmission]) -> str:
    screened_out = sum(remote.status == Status.SCREENED_OUT for remote in submissions)
    if 0 < listing.screen_out_places <= screened_out:
        slots = counted(listing.screen_out_places, "screen-out slot")
        return (
            f"{listing} is paused on Prolific, having used up its {slots}. "
            "Its places will not fill until you add slots there and resume it."
        )
    return f"{listing} is paused on Prolific. Its places will not fill until you resume it there."
