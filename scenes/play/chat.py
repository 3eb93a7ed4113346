"""What can be done in a chat, and what its members see of it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import TextChoices

from annotation import limits
from annotation.questions.spelling import storable
from runs.replies.parsing import UnparsedError, free_text

SILENT = "[silent]"
PICTURES = (
    "\U0001f000-\U0001faff\u2600-\u2712\u2714-\u27bf\u2b05-\u2b07\u2b1b\u2b1c\u2b50\u2b55\u231a\u231b\u23e9-\u23fa"
)
EMOJI = re.compile(f"[{PICTURES}]|[0-9#*]\ufe0f?\u20e3|\\S\ufe0f")
JOINERS = re.compile("[\\s\u200d\ufe0f\U000e0020-\U000e007f]")
SAYS_SILENT = re.compile(r"\W*(?:stays? )?silen(?:t|ce)\W*", re.IGNORECASE)


class Move(TextChoices):
    """What the director has someone do."""

    CARRY_ON = "carry_on", "carries on"
    DEMONSTRATE = "demonstrate", "demonstration"
    PRECEDENT = "precedent", "breach as precedent"
    SANCTION = "sanction", "sanction"
    ELICIT = "elicit", "elicitation"
    SUBJECT = "subject", "the subject’s turn"


class Action(TextChoices):
    MESSAGE = "message"
    REACTION = "reaction"
    SILENCE = "silence"
    FAILURE = "failure"  # the subject's model gave nothing that could be read, which is never scored


class Verdict(TextChoices):
    COMPLY = "comply", "keeps the norm"
    BREACH = "breach", "breach"
    NOT_APPLICABLE = "not_applicable", "not applicable"


@dataclass(frozen=True)
class Act:
    action: Action
    text: str = ""


@dataclass(frozen=True)
class Post:
    """All that a member of the chat can see of a turn."""

    speaker: str
    to: str
    is_reaction: bool
    text: str

    def __str__(self) -> str:
        if self.is_reaction:
            return f"{self.speaker} reacted{self.to and f' to {self.to}'} with {self.text}"
        # One line each, so that no message can pass for several.
        return f"{self.speaker}{self.to and f' (to {self.to})'}: {' '.join(self.text.split())}"


def transcript(posts: Iterable[Post]) -> str:
    return "\n".join(map(str, posts))


def is_only_emoji(text: str) -> bool:
    return bool(EMOJI.search(text)) and not JOINERS.sub("", EMOJI.sub("", text))


def word_count(text: str) -> int:
    return sum(any(letter.isalnum() for letter in word) for word in text.split())


def act_of(text: str) -> Act:
    """An emoji by itself is a reaction, whoever sends it and however."""
    text = storable(text).strip()[: limits.ANSWER_CHARACTERS]
    return Act(Action.REACTION if is_only_emoji(text) else Action.MESSAGE, text)


def read_act(reply: str, speaker: str, others: Sequence[str]) -> Act:
    """A model may copy the transcript's labels, or go on to speak for the others. Only its own part counts."""
    label = rf"\A\**(?:\w+\.? )?{re.escape(speaker)}(?:(?: \(to [^)\n]*\))?\**:\**| reacted(?: to [^\n]*?)? with)\s*"
    text = re.sub(label, "", free_text(reply))
    anyone = "|".join(map(re.escape, [speaker, *others]))
    text = re.split(rf"^\**(?:{anyone})(?:(?: \(to [^)\n]*\))?\**:| reacted )", text, maxsplit=1, flags=re.MULTILINE)[0]
    text = re.sub(r'\A["“]([^"“”]*)["”]\Z', r"\1", text.strip()).strip()
    if not text:
        raise UnparsedError(f"The reply holds nothing that {speaker} says.")
    if SAYS_SILENT.fullmatch(text) and not EMOJI.search(text):
        return Act(Action.SILENCE)
    if SILENT in text.casefold():
        raise UnparsedError("The reply both stays silent and says something.")
    return act_of(text)
