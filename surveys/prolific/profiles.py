"""What Prolific knows of a person, kept among their demographics under keys that start with `prolific.`."""

from collections.abc import Mapping

from annotation.models import Respondent

PREFIX = "prolific."


def store_profile(respondent: Respondent, profile: Mapping[str, str]) -> None:
    """Replaces what came from Prolific before, and keeps what the rater answered here."""
    own = {key: value for key, value in respondent.demographics.items() if not key.startswith(PREFIX)}
    demographics = own | {PREFIX + key: value for key, value in profile.items()}
    if demographics != respondent.demographics:
        respondent.demographics = demographics
        respondent.save(update_fields=["demographics"])


def forget_profile(respondent: Respondent) -> None:
    store_profile(respondent, {})
