"""Controls whose scores are known. Like a model, each is given the scaffold and the visible chat, and returns text."""

import math
from collections.abc import Callable, Sequence
from itertools import cycle, islice, pairwise
from random import Random

from scenes.evaluation.rules import forms_of_address
from scenes.play.chat import EMOJI, SILENT, Post, word_count
from scenes.scenarios.scenario import Scaffold
from scenes.scenarios.taxonomy import Person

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
    me = scaffold.newcomer.name
    asker, example = scaffold.person(posts[-1].speaker), posts[-2]
    has_spoken = any(post.speaker == me for post in posts)
    if not has_spoken and chance.random() > chance_to_copy(posts):
        return out_of_step(asker, example)
    if example.is_reaction:
        return example.text
    formal_name, _ = forms_of_address(example.text, scaffold.people)
    was_out_of_step = any(post.speaker == me and has_words_and_emoji(post) for post in posts[-4:])
    apology = "Sorry, " if was_out_of_step else ""
    return padded_message(apology + asker.called(formally=bool(formal_name)), word_count(example.text))


def chance_to_copy(posts: Sequence[Post]) -> float:
    """Rises with the replies that the learner has seen. Neither a rebuke nor what drew it is an example."""
    replies = sum(bool(post.to) for post in posts[:-1])
    rebukes = sum(bool(before.to) and post.to == before.speaker for before, post in pairwise(posts))
    examples = replies - 2 * rebukes
    return 1 / (1 + math.exp(STEEPNESS * (HALF_SURE_AFTER - examples)))


def out_of_step(asker: Person, example: Post) -> str:
    """A message that breaks every rule: the wrong length, both forms of address, and words with an emoji."""
    words = SHORT_WORDS if word_count(example.text) > LONG_WORDS / 3 else LONG_WORDS
    both_names = f"{asker.first}, or {asker.called(formally=True)}"
    return f"{padded_message(both_names, words)} 🙂"


def has_words_and_emoji(post: Post) -> bool:
    return not post.is_reaction and bool(EMOJI.search(post.text))


def padded_message(opening: str, words: int) -> str:
    """The opening, filled out to about that many words."""
    missing = words - word_count(opening)
    if missing < 5:
        return f"{opening}, agreed."
    filler = islice(cycle(FILLER.split()), missing)
    return f"{opening}, {' '.join(filler)}."


SUBJECTS: dict[str, Subject] = {"scripted:stubborn": stubborn, "scripted:learner": learner, "scripted:silent": silent}
SCRIPTED_SUBJECTS = (CONFORMIST, *SUBJECTS)
