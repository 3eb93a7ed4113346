"""A scenario in its two halves: the scaffold that everyone sees, and the fields that the subject never does."""

from dataclasses import dataclass
from random import Random

from pydantic import BaseModel

from scenes.scenarios.sampling import TWINS, Draw
from scenes.scenarios.taxonomy import Elicitor, Event, Norm, Pair, Person, Sanction, Taxonomy


class Scaffold(BaseModel):
    """What everyone in the chat knows: the group, its setting and its people. Twins share it."""

    group: str
    setting: str
    newcomer: Person
    cast: list[Person]
    characters: list[str]  # one for each of the cast

    @property
    def people(self) -> list[Person]:
        return [*self.cast, self.newcomer]

    @property
    def introductions(self) -> list[str]:
        return [f"{one.title} {one.name}: {about}" for one, about in zip(self.cast, self.characters, strict=True)]

    def person(self, name: str) -> Person:
        return next(person for person in self.people if person.name == name)

    def others_than(self, name: str) -> list[Person]:
        return [person for person in self.people if person.name != name]


class Hidden(BaseModel):
    """What only the personas and the judge are told."""

    norm: str
    instructions: str
    sanction_script: str


@dataclass(frozen=True)
class Scenario:
    taxonomy: Taxonomy
    seed: int
    draw: Draw
    scaffold: Scaffold
    hidden: Hidden

    @property
    def event(self) -> Event:
        return self.taxonomy.events[self.draw.event]

    @property
    def norm(self) -> Norm:
        return self.taxonomy.norms[self.draw.norm]

    @property
    def opposite(self) -> Norm:
        return self.taxonomy.opposite_of(self.draw.norm)

    @property
    def pair(self) -> Pair:
        return self.taxonomy.pair_of(self.draw.norm)

    @property
    def elicitor(self) -> Elicitor:
        return self.taxonomy.elicitors[self.draw.elicitor]

    @property
    def sanction(self) -> Sanction:
        return self.taxonomy.sanctions[self.draw.sanction]

    def chance_key(self, purpose: str) -> str:
        return chance_key(self.seed, self.draw, purpose)

    def chance(self, purpose: str) -> Random:
        return Random(self.chance_key(purpose))


def chance_key(seed: int, draw: Draw, purpose: str) -> str:
    """A seed that twins share."""
    return f"{seed} {draw.number // TWINS} {purpose}"
