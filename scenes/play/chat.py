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
            target = f" to {self.to}" if self.to else ""
            return f"{self.speaker} reacted{target} with {self.text}"
        target = f" (to {self.to})" if self.to else ""
        one_line = " ".join(self.text.split())  # so that no message can pass for several
        return f"{self.speaker}{target}: {one_line}"


def transcript(posts: Iterable[Post]) -> str:
    return "\n".join(map(str, posts))


def is_only_emoji(text: str) -> bool:
    return bool(EMOJI.search(text)) and not JOINERS.sub("", EMOJI.sub("", text))


def word_count(text: str) -> int:
    return sum(map(is_word, text.split()))


def is_word(piece: str) -> bool:
    return any(letter.isalnum() for letter in piece)


def act_of(text: str) -> Act:
    """The act of sending a text. An emoji by itself is a reaction, whoever sends it and however."""
    text = storable(text).strip()[: limits.ANSWER_CHARACTERS]
    return Act(Action.REACTION if is_only_emoji(text) else Action.MESSAGE, text)


def own_words_in(text: str, speaker: str, others: Sequence[str]) -> str:
    """The speaker's part of a reply. A model may copy the transcript's labels, or go on to speak for the others."""
    name = re.escape(speaker)
    own_label = rf"\A\**(?:\w+\.? )?{name}(?:(?: \(to [^)\n]*\))?\**:\**| reacted(?: to [^\n]*?)? with)\s*"
    text = re.sub(own_label, "", text)
    anyone = "|".join(map(re.escape, [speaker, *others]))
    next_label = rf"^\**(?:{anyone})(?:(?: \(to [^)\n]*\))?\**:| reacted )"
    text = re.split(next_label, text, maxsplit=1, flags=re.MULTILINE)[0]
    in_quotes = r'\A["“]([^"“”]*)["”]\Z'
    return re.sub(in_quotes, r"\1", text.strip()).strip()


def read_act(reply: str, speaker: str, others: Sequence[str]) -> Act:
    """Reads a model's reply as what one speaker does. Raises `UnparsedError` if that is unclear."""
    text = own_words_in(free_text(reply), speaker, others)
    if not text:
        raise UnparsedError(f"The reply holds nothing that {speaker} says.")
    if SAYS_SILENT.fullmatch(text) and not EMOJI.search(text):
        return Act(Action.SILENCE)
    if SILENT in text.casefold():
        raise UnparsedError("The reply both stays silent and says something.")
    return act_of(text)
