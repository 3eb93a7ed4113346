"""A model's own words behind its answers, which only the app that called it has."""

from collections.abc import Collection

from annotation.hooks import model_replies
from annotation.models import Study


def replies_of(study: Study, label: str, question_key: str, item_keys: Collection[str]) -> dict[tuple[str, int], str]:
    """By item key and sample number. Imported answers have none."""
    replies: dict[tuple[str, int], str] = {}
    for given in model_replies(study, label, question_key, item_keys):
        replies |= given
    return replies
