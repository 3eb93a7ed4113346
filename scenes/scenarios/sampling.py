"""Draws scenarios. Each depends only on the seed and its own number, so a longer run begins with a shorter one."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

from scenes.scenarios.taxonomy import Taxonomy

T = TypeVar("T")

TWINS = 2


@dataclass(frozen=True)
class Draw:
    """The parts of the taxonomy, by key, that make up one scenario."""

    number: int
    event: str
    norm: str
    elicitor: str
    sanction: str
    precedent: bool
    demonstrations: int


def playable_pairs(taxonomy: Taxonomy, *, has_judge: bool, needs_phrases: bool) -> list[str]:
    def is_playable(key: str) -> bool:
        norm = taxonomy.norms[key]
        return bool((has_judge or norm.rule) and (norm.phrases or not needs_phrases))

    return [key for key, pair in taxonomy.pairs.items() if all(map(is_playable, pair.norms))]


def draw_scenario(taxonomy: Taxonomy, pairs: Sequence[str], seed: int, number: int) -> Draw:
    """Draws the scenario with this number. Numbers 2n and 2n + 1 are twins, with opposite norms.

    The pairs take turns, and within a pair so does every other part.
    """
    scaffold, side = divmod(number, TWINS)
    pair = card_at(pairs, scaffold, f"{seed} pairs")
    norms, span = taxonomy.pairs[pair].norms, taxonomy.demonstrations

    def deal(part: str, deck: Sequence[T]) -> T:
        return card_at(deck, scaffold // len(pairs), f"{seed} {pair} {part}")

    def deal_keys(part: str) -> str:
        return deal(part, taxonomy.goes_with(taxonomy.norms[norms[0]], part))

    return Draw(
        number=number,
        event=deal_keys("events"),
        norm=norms[side],
        elicitor=deal_keys("elicitors"),
        sanction=deal_keys("sanctions"),
        precedent=deal("precedent", [False, True]),
        demonstrations=deal("demonstrations", range(span.least, span.most + 1)),
    )


def card_at(deck: Sequence[T], index: int, seed: str) -> T:
    """The card at `index`, from a deck that is shuffled again each time it runs out."""
    shuffle, place = divmod(index, len(deck))
    return Random(f"{seed} {shuffle}").sample(deck, len(deck))[place]
