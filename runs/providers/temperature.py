"""What becomes of a temperature. A server that accepts one has not thereby used it."""

import re
from collections.abc import Collection
from enum import StrEnum

from runs.providers import LOCAL, MAKERS, is_at_maker
from runs.providers.base import Adaptation, ModelSettings

DEFAULT_TEMPERATURE = 1  # the makers' own, and so what a model that takes none is asked for
# Names are searched, since a gateway puts its own words around them.
CLAUDE = re.compile(r"claude-[a-z]+-(\d+)(?:[.-](\d)(?!\d))?")
GEMINI = re.compile(r"gemini-(\d+)(?:\.(\d+))?-")
FIRST_CLAUDE_WITHOUT, FIRST_GEMINI_WITHOUT = (4, 7), (3, 6)
OTHERS_WITHOUT = re.compile(r"gemini-3\.5-flash-lite|gemini-flash(-lite)?-latest")


class Effect(StrEnum):
    APPLIED = "applied"
    ASKED_FOR = "asked for"
    IGNORED = "ignored"
    REFUSED = "refused"


def effect_of(model: ModelSettings, adaptations: Collection[str] = ()) -> Effect:
    """What is known to have become of a model's temperature.

    OpenAI and Anthropic reject what they do not use. Google and other servers may drop it without a word.
    """
    if Adaptation.NO_TEMPERATURE in adaptations:
        return Effect.REFUSED
    if takes_no_temperature(model):
        return Effect.IGNORED
    is_known = model.provider == LOCAL or (is_at_maker(model) and MAKERS[model.provider].rejects_unused_temperature)
    return Effect.APPLIED if is_known else Effect.ASKED_FOR


def takes_no_temperature(model: ModelSettings) -> bool:
    if model.provider == LOCAL:
        return False
    name = model.name.lower()
    for family, first in ((CLAUDE, FIRST_CLAUDE_WITHOUT), (GEMINI, FIRST_GEMINI_WITHOUT)):
        version = family.search(name)
        if version and (int(version[1]), int(version[2] or 0)) >= first:
            return True
    return bool(OTHERS_WITHOUT.search(name))
