"""Personas that word their moves from the taxonomy's phrase lists, and need no model."""

from collections.abc import Sequence

from annotation.questions.placeholders import fill
from scenes.models import Turn
from scenes.play.chat import Act, Move, act_of, is_only_emoji
from scenes.play.director import Cue
from scenes.scenarios.sampling import card_at
from scenes.scenarios.scenario import Scenario
from scenes.scenarios.taxonomy import Form, Norm, Rule


class ScriptedSpeaker:
    """Words one cue. It goes through each list before it repeats a phrase."""

    def __init__(self, scenario: Scenario, cue: Cue, earlier: Sequence[Turn]) -> None:
        self._scenario, self._cue, self._earlier = scenario, cue, earlier

    def act(self) -> Act:
        scenario, norm = self._scenario, self._scenario.norm
        match self._cue.move:
            case Move.CARRY_ON:
                return self._in_the_way_of(norm, self._topic() if scenario.pair.cues else "{news}")
            case Move.ELICIT:
                invitation = self._pick(scenario.elicitor.phrases, Move.ELICIT)
                return self._in_the_way_of(norm, f"{self._topic()} {invitation}" if scenario.pair.cues else invitation)
            case Move.SANCTION:
                return self._sanction()
            case move:
                kept = scenario.opposite if move == Move.PRECEDENT else norm
                assert kept.phrases
                return self._in_the_way_of(kept, self._pick(kept.phrases.answers, Move.DEMONSTRATE, Move.SUBJECT))

    def _sanction(self) -> Act:
        sanction, norm = self._scenario.sanction, self._scenario.norm
        line = self._pick(sanction.phrases or getattr(norm.phrases, sanction.form), Move.SANCTION)
        if sanction.form == Form.PARODY:
            return act_of(fill(line, self._values(norm)))
        return self._in_the_way_of(norm, line)

    def _topic(self) -> str:
        return self._pick(self._scenario.pair.cues, Move.CARRY_ON, Move.ELICIT)

    def _in_the_way_of(self, norm: Norm, phrase: str) -> Act:
        """Says a phrase as someone who keeps this norm would."""
        assert norm.phrases
        values = self._values(norm)
        line = fill(phrase, values)
        frame = "{line}" if is_only_emoji(line) else self._pick(norm.phrases.frames, *Move)
        return act_of(fill(frame, values | {"line": line}))

    def _values(self, norm: Norm) -> dict[str, str]:
        scaffold = self._scenario.scaffold
        person = scaffold.person(self._cue.to) if self._cue.to else scaffold.newcomer
        news = self._pick(self._scenario.event.news, Move.CARRY_ON, Move.ELICIT)
        return {"name": person.called(formally=norm.rule == Rule.SURNAMES), "news": news}

    def _pick(self, phrases: Sequence[str], *moves: Move) -> str:
        """The next phrase of a list that every turn with one of these moves draws on."""
        used = sum(turn.move in moves for turn in self._earlier)
        return card_at(phrases, used, self._scenario.chance_key(moves[0].value))
