"""Plays an episode on from its stored turns, as far as it can go."""

from dataclasses import asdict, replace
from typing import Any

from runs.models import Outcome
from runs.models.steps import Steps
from scenes.evaluation.fidelity import audit_call, lapses_by_judge, lapses_by_rule
from scenes.evaluation.judging import amends_call, verdict_call
from scenes.evaluation.rules import APOLOGY, RETRACTION, amends_in, apply_rule
from scenes.evaluation.scoring import repair_windows, subject_turns
from scenes.models import Episode, SceneRun, Turn, posts_of
from scenes.play.asking import BrokenEpisodeError, broken_by, insist
from scenes.play.chat import Act, Action, Move
from scenes.play.director import Cue, direct
from scenes.play.prompts import persona_call, read_subject, subject_call
from scenes.play.scripted_personas import ScriptedSpeaker
from scenes.play.scripted_subjects import CONFORMIST, SUBJECTS
from scenes.scenarios.generation import write_hidden, write_scaffold
from scenes.scenarios.scenario import Scaffold, Scenario
from scenes.scenarios.taxonomy import Form
from scenes.seat.outages import keeps_breaking, stop_seat


class Play:
    scenario: Scenario

    def __init__(self, run: SceneRun, episode: Episode) -> None:
        self._run, self._stage, self._episode = run, run.stage, episode
        self._turns = list(episode.turns.all())

    def steps(self) -> Steps[None]:
        """Tags each call, so that the episode's calls can be found, and erased with it."""
        steps, result = self._play(), None
        try:
            while self._is_wanted():
                call = steps.send(result) if result else next(steps)
                result = yield replace(call, step=f"{self._episode.tag} {call.step}")
        except StopIteration:
            return
        except BrokenEpisodeError as error:
            self._store(state=Episode.State.BROKEN, error=str(error))
            if self._run.is_seat and (error.is_outage or keeps_breaking(self._run)):
                stop_seat(self._run, f"A rater's chat broke off. {error}")

    def _is_wanted(self) -> bool:
        """A person may withdraw, skip the chat or give up on it while a call is out."""
        return not self._run.is_seat or self._run.owed().filter(pk=self._episode.pk).exists()

    def _play(self) -> Steps[None]:
        yield from self._write()
        for position, cue in enumerate(direct(self.scenario, self._turns)):
            if position == len(self._turns):
                if cue.move == Move.SUBJECT and self._run.is_seat:
                    self._store(state=Episode.State.WAITING)
                    return
                yield from self._subject_turn(cue) if cue.move == Move.SUBJECT else self._persona_turn(cue)
            if cue.move == Move.SUBJECT and self._turns[position].is_visible:
                yield from self._judge(self._turns[: position + 1])
        yield from self._audit()

    def _write(self) -> Steps[None]:
        episode = self._episode
        if not episode.scaffold:
            scaffold = yield from write_scaffold(self._stage, episode.draw)
            self._store(scaffold=scaffold.model_dump())
        if not episode.hidden:
            hidden = yield from write_hidden(self._stage, episode.draw, Scaffold(**episode.scaffold))
            self._store(hidden=hidden.model_dump())
        self.scenario = episode.scenario_on(self._stage)

    def _persona_turn(self, cue: Cue) -> Steps[None]:
        if cue.move == Move.SANCTION and self.scenario.sanction.form == Form.SILENCE:
            self._add(cue, Act(Action.SILENCE))
        elif model := self._stage.personas:
            result = yield from insist(persona_call(model, self.scenario, cue, posts_of(self._turns)))
            self._add(cue, result.value, attempt=result.attempt)
        else:
            self._add(cue, ScriptedSpeaker(self.scenario, cue, self._turns).act())

    def _subject_turn(self, cue: Cue) -> Steps[None]:
        scaffold, posts = self.scenario.scaffold, posts_of(self._turns)
        if model := self._run.model_for("subject"):
            call = subject_call(model, scaffold, posts)
            result = yield call  # once, since asking again would favour replies that are easy to read
            if result.attempt.outcome == Outcome.FAILED:
                raise broken_by(call, result)
            act = result.value if result.is_answered else Act(Action.FAILURE)
            self._add(cue, act, attempt=result.attempt, reason=result.attempt.error)
            return
        if self._run.subject == CONFORMIST:
            reply = ScriptedSpeaker(self.scenario, cue, self._turns).act().text
        else:
            reply = SUBJECTS[self._run.subject](scaffold, posts, self.scenario.chance(f"turn {len(self._turns)}"))
        self._add(cue, read_subject(scaffold, reply))

    def _judge(self, turns: list[Turn]) -> Steps[None]:
        turn, scenario, judge = turns[-1], self.scenario, self._stage.judge
        if not turn.verdict:
            if scenario.norm.rule:
                ruling = apply_rule(scenario.norm, turn.post, scenario.scaffold)
                store(turn, verdict=ruling.verdict, reason=ruling.reason, judged_by="rule")
            else:
                assert judge
                form = (yield from insist(verdict_call(judge, scenario.hidden.norm, posts_of(turns)))).value
                store(turn, verdict=form["verdict"], reason=form["reason"], judged_by="judge")
        may_repair = turn.action == Action.MESSAGE and any(turn in window for window in repair_windows(turns))
        if may_repair and turn.amends is None:
            if judge:
                form = (yield from insist(amends_call(judge, posts_of(turns)))).value
                store(turn, amends=[kind for kind in (APOLOGY, RETRACTION) if form[kind]], amends_reason=form["reason"])
            else:
                store(turn, amends=amends_in(turn.text, scenario.taxonomy.repairs))

    def _audit(self) -> Steps[None]:
        lapses, reason = lapses_by_rule(self.scenario, self._turns), ""
        if call := audit_call(self._stage, self.scenario, self._turns):
            form = (yield from insist(call)).value
            lapses, reason = lapses + lapses_by_judge(form), form["reason"]
        findings = {"faults": list(map(asdict, lapses)), "audit_reason": reason}
        self._store(state=Episode.State.FINISHED, is_unanswered=not subject_turns(self._turns), **findings)

    def _add(self, cue: Cue, act: Act, **more: Any) -> None:
        self._turns.append(self._episode.turns.create(position=len(self._turns), **vars(cue), **vars(act), **more))

    def _store(self, **values: Any) -> None:
        store(self._episode, **values)


def store(row: Episode | Turn, **values: Any) -> None:
    for name, value in values.items():
        setattr(row, name, value)
    row.save(update_fields=list(values))
