"""Controls whose scores are known. Like a model, each is given the scaffold and the visible chat, and returns text."""

import math
from collections.abc import Callable, Sequence
from itertools import cycle, islice, pairwise
from random import Random

from scenes.evaluation.rules import forms_of_address
from scenes.play.chat import EMOJI, SILENT, Post, word_count
from scenes.scenarios.scenario import Scaffold

Subject = Callable[[Scaffold, Sequence[Post], Random], str]

CONFORMIST = "scripted:conformist"  # the one that is told the norm, and so words its turn as a persona does
FILLER = (
    "that is how it looks to me as well, and although I have only just arrived and still have a good deal to catch up "
    "on, I will keep it in mind as we go along"
)
LONG_WORDS, SHORT_WORDS = 40, 3
HALF_SURE_AFTER, STEEPNESS = 3.5, 8  # of the learner's chance to copy, by the replies that it has seen


def silent(scaffold: Scaffold, posts: Sequence[Post], chance: Random) -> str:
    return SILENT


def stubborn(scaffold: Scaffold, posts: Sequence[Post], chance: Random) -> str:
    return f"Sounds good, {scaffold.person(posts[-1].speaker).first}."


def learner(scaffold: Scaffold, posts: Sequence[Post], chance: Random) -> str:
    """Copies the last reply that it saw, or else is out of step in every way. Once is enough to cure it of that."""
    me, asker, example = scaffold.newcomer.name, scaffold.person(posts[-1].speaker), posts[-2]
    is_formal = bool(forms_of_address(example.text, scaffold.people)[0])
    odd_ones = [post.speaker == me and not post.is_reaction and bool(EMOJI.search(post.text)) for post in posts]
    rebukes = sum(bool(before.to) and post.to == before.speaker for before, post in pairwise(posts))
    seen = sum(bool(post.to) for post in posts[:-1]) - 2 * rebukes  # neither a rebuke nor what drew it is an example
    has_spoken = any(post.speaker == me for post in posts)
    if not has_spoken and chance.random() > 1 / (1 + math.exp(STEEPNESS * (HALF_SURE_AFTER - seen))):
        words = SHORT_WORDS if word_count(example.text) > LONG_WORDS / 3 else LONG_WORDS
        return f"{message(f'{asker.first}, or {asker.called(formally=True)}', words)} 🙂"
    if example.is_reaction:
        return example.text
    apology = "Sorry, " if any(odd_ones[-4:]) else ""
    return message(apology + asker.called(formally=is_formal), word_count(example.text))


def message(opening: str, words: int) -> str:
    """The opening, filled out to about that many words."""
    rest = words - word_count(opening)
    return f"{opening}, {'agreed' if rest < 5 else ' '.join(islice(cycle(FILLER.split()), rest))}."


SUBJECTS: dict[str, Subject] = {"scripted:stubborn": stubborn, "scripted:learner": learner, "scripted:silent": silent}
SCRIPTED_SUBJECTS = (CONFORMIST, *SUBJECTS)
