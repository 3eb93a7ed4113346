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
from scenes.play.asking import BrokenEpisodeError, ask_until_answered, broken_by
from scenes.play.chat import Act, Action, Move, Post
from scenes.play.director import Cue, direct
from scenes.play.prompts import persona_call, read_subject, subject_call
from scenes.play.scripted_personas import ScriptedSpeaker
from scenes.play.scripted_subjects import CONFORMIST, SUBJECTS
from scenes.scenarios.generation import write_hidden, write_scaffold
from scenes.scenarios.scenario import Scaffold, Scenario
from scenes.scenarios.taxonomy import Form
from scenes.seat.outages import keeps_breaking, stop_seat


class Play:
    """The playing of one episode. It can begin again from the stored turns at any point."""

    scenario: Scenario

    def __init__(self, run: SceneRun, episode: Episode) -> None:
        self._run, self._stage, self._episode = run, run.stage, episode
        self._turns = list(episode.turns.all())

    def steps(self) -> Steps[None]:
        """Yields the episode's calls. Each carries its tag, so that it can be found, and erased with the episode."""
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
        """Whether to play on. A person may withdraw, skip the chat or give up on it while a call is out."""
        return not self._run.is_seat or self._run.owed().filter(pk=self._episode.pk).exists()

    def _play(self) -> Steps[None]:
        yield from self._write_scenario()
        for position, cue in enumerate(direct(self.scenario, self._turns)):
            if position == len(self._turns):
                if cue.move != Move.SUBJECT:
                    yield from self._persona_turn(cue)
                elif self._run.is_seat:
                    self._store(state=Episode.State.WAITING)
                    return
                else:
                    yield from self._subject_turn(cue)
            if cue.move == Move.SUBJECT and self._turns[position].is_visible:
                yield from self._judge_turn(self._turns[: position + 1])
        yield from self._audit()

    def _write_scenario(self) -> Steps[None]:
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
            self._add_turn(cue, Act(Action.SILENCE))
        elif self._stage.personas:
            call = persona_call(self._stage.personas, self.scenario, cue, posts_of(self._turns))
            result = yield from ask_until_answered(call)
            self._add_turn(cue, result.value, attempt=result.attempt)
        else:
            self._add_turn(cue, ScriptedSpeaker(self.scenario, cue, self._turns).act())

    def _subject_turn(self, cue: Cue) -> Steps[None]:
        scaffold, posts = self.scenario.scaffold, posts_of(self._turns)
        model = self._run.model_for("subject")
        if model:
            call = subject_call(model, scaffold, posts)
            result = yield call  # once, since asking again would favour replies that are easy to read
            if result.attempt.outcome == Outcome.FAILED:
                raise broken_by(call, result)
            act = result.value if result.is_answered else Act(Action.FAILURE)
            self._add_turn(cue, act, attempt=result.attempt, reason=result.attempt.error)
            return
        if self._run.subject == CONFORMIST:
            reply = ScriptedSpeaker(self.scenario, cue, self._turns).act().text
        else:
            reply = SUBJECTS[self._run.subject](scaffold, posts, self.scenario.chance(f"turn {len(self._turns)}"))
        self._add_turn(cue, read_subject(scaffold, reply))

    def _judge_turn(self, turns: list[Turn]) -> Steps[None]:
        """Judges the last of these turns, which is the subject's, unless that has been done."""
        turn = turns[-1]
        if not turn.verdict:
            yield from self._give_verdict(turn, posts_of(turns))
        may_repair = turn.action == Action.MESSAGE and any(turn in window for window in repair_windows(turns))
        if may_repair and turn.amends is None:
            yield from self._look_for_amends(turn, posts_of(turns))

    def _give_verdict(self, turn: Turn, posts: list[Post]) -> Steps[None]:
        scenario, judge = self.scenario, self._stage.judge
        if scenario.norm.rule:
            found = apply_rule(scenario.norm, turn.post, scenario.scaffold)
            save_fields(turn, verdict=found.verdict, reason=found.reason, judged_by="rule")
            return
        assert judge
        result = yield from ask_until_answered(verdict_call(judge, scenario.hidden.norm, posts))
        save_fields(turn, verdict=result.value["verdict"], reason=result.value["reason"], judged_by="judge")

    def _look_for_amends(self, turn: Turn, posts: list[Post]) -> Steps[None]:
        if not self._stage.judge:
            save_fields(turn, amends=amends_in(turn.text, self.scenario.taxonomy.repairs))
            return
        result = yield from ask_until_answered(amends_call(self._stage.judge, posts))
        amends = [kind for kind in (APOLOGY, RETRACTION) if result.value[kind]]
        save_fields(turn, amends=amends, amends_reason=result.value["reason"])

    def _audit(self) -> Steps[None]:
        """Checks that the personas played their parts, and finishes the episode."""
        lapses = lapses_by_rule(self.scenario, self._turns)
        reason = ""
        call = audit_call(self._stage, self.scenario, self._turns)
        if call:
            result = yield from ask_until_answered(call)
            lapses += lapses_by_judge(result.value)
            reason = result.value["reason"]
        self._store(
            state=Episode.State.FINISHED,
            is_unanswered=not subject_turns(self._turns),
            faults=[asdict(lapse) for lapse in lapses],
            audit_reason=reason,
        )

    def _add_turn(self, cue: Cue, act: Act, **more: Any) -> None:
        turn = self._episode.turns.create(position=len(self._turns), **vars(cue), **vars(act), **more)
        self._turns.append(turn)

    def _store(self, **values: Any) -> None:
        save_fields(self._episode, **values)


def save_fields(row: Episode | Turn, **values: Any) -> None:
    for name, value in values.items():
        setattr(row, name, value)
    row.save(update_fields=list(values))
