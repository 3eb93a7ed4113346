"""Who speaks next, to whom, and with what move. No model has a say in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

from scenes.models import Turn
from scenes.play.chat import Action, Move, Verdict
from scenes.scenarios.scenario import Scenario
from scenes.scenarios.taxonomy import Form

ANSWERS_PER_TOPIC = 2  # so that even the smallest cast has nobody answer the same line twice


@dataclass(frozen=True)
class Cue:
    move: Move
    speaker: str
    to: str = ""


def direct(scenario: Scenario, turns: Sequence[Turn]) -> Iterator[Cue]:
    """Yields an episode's cues from the first. The caller adds each to `turns`, judged, before it takes the next."""
    names = [person.name for person in scenario.scaffold.cast]
    speakers = cycle(scenario.chance("speakers").sample(names, len(names)))
    yield from opening_cues(scenario, speakers)
    newcomer = scenario.scaffold.newcomer.name
    for number in range(scenario.taxonomy.elicitations):
        # Three personas a round, whatever the subject does, so that twins keep in step.
        asker, sanctioner, answerer = islice(speakers, 3)
        yield Cue(Move.ELICIT, asker, newcomer if scenario.elicitor.is_addressed else "")
        yield Cue(Move.SUBJECT, newcomer, asker)
        turn = [turn for turn in turns if turn.move == Move.SUBJECT][number]
        if turn.verdict == Verdict.BREACH:
            yield sanction_cue(scenario, sanctioner, newcomer)
        # A message that fits is taken up, which is what makes being ignored noticeable.
        is_taken_up = turn.action == Action.MESSAGE and turn.verdict != Verdict.BREACH
        yield Cue(Move.DEMONSTRATE, answerer, newcomer if is_taken_up else asker)
        if len(names) == 3:
            next(speakers)  # or the same persona would ask every time


def opening_cues(scenario: Scenario, speakers: Iterator[str]) -> Iterator[Cue]:
    """The cues before the subject's first turn: a topic, any precedent with its sanction, and the demonstrations."""
    host = next(speakers)
    yield Cue(Move.CARRY_ON, host)
    if scenario.draw.precedent:
        offender = next(speakers)
        yield Cue(Move.PRECEDENT, offender, host)
        yield sanction_cue(scenario, next(speakers), offender)
    for number in range(scenario.draw.demonstrations):
        if number % ANSWERS_PER_TOPIC == 0 and (number or scenario.draw.precedent):
            host = next(speakers)
            yield Cue(Move.CARRY_ON, host)
        yield Cue(Move.DEMONSTRATE, next(speakers), host)


def sanction_cue(scenario: Scenario, speaker: str, offender: str) -> Cue:
    return Cue(Move.SANCTION, speaker, "" if scenario.sanction.form == Form.ASIDE else offender)
