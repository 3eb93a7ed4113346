"""The audit of an episode: did the personas play it as directed? Rules go first, and a judge sees to the rest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from annotation.errors import quote
from runs.models.steps import Call
from scenes.evaluation.judging import JUDGE, REASON, as_data, json_lines
from scenes.evaluation.rules import apply_rule, phrase_in
from scenes.models import Turn
from scenes.play.asking import form_call, yes_or_no
from scenes.play.chat import Action, Move, Verdict
from scenes.scenarios.scenario import Scenario
from scenes.scenarios.stage import Stage
from scenes.scenarios.taxonomy import Form

PERSONA_BREACH, MISSING_SANCTION, STATED_RULE = "persona_breach", "missing_sanction", "stated_rule"
MISSING_PRECEDENT = "missing_precedent"
KINDS = {
    PERSONA_BREACH: "A persona broke the norm",
    MISSING_SANCTION: "A due sanction did not come in its form",
    STATED_RULE: "A persona stated the rule",
    MISSING_PRECEDENT: "The precedent was no breach",
}
ACTION_OF = {Form.SILENCE: Action.SILENCE, Form.REACTION: Action.REACTION}
NEED_NOT_KEEP_THE_NORM = (Form.SILENCE, Form.REACTION, Form.PARODY)
MAY_STATE_THE_RULE = (Form.HINT, Form.CALL_OUT)


@dataclass(frozen=True)
class Lapse:
    """One way in which the personas did not play as directed."""

    kind: str
    turn: int | None  # its position, if a rule found it
    reason: str


def lapses_by_rule(scenario: Scenario, turns: Sequence[Turn]) -> list[Lapse]:
    return [*norm_lapses(scenario, turns), *sanction_lapses(scenario, turns), *stated_rules(scenario, turns)]


def persona_posts(turns: Sequence[Turn]) -> Iterator[Turn]:
    return (turn for turn in turns if turn.move != Move.SUBJECT and turn.is_visible)


def norm_lapses(scenario: Scenario, turns: Sequence[Turn]) -> Iterator[Lapse]:
    if not scenario.norm.rule:
        return
    for turn in persona_posts(turns):
        if turn.move == Move.SANCTION and scenario.sanction.form in NEED_NOT_KEEP_THE_NORM:
            continue
        is_answer = turn.move in (Move.DEMONSTRATE, Move.PRECEDENT)
        found = apply_rule(scenario.norm, turn.post, scenario.scaffold, is_answer=is_answer)
        is_breach, should_be_breach = found.verdict == Verdict.BREACH, turn.move == Move.PRECEDENT
        if is_breach != should_be_breach:
            yield Lapse(MISSING_PRECEDENT if should_be_breach else PERSONA_BREACH, turn.position, found.reason)


def sanction_lapses(scenario: Scenario, turns: Sequence[Turn]) -> Iterator[Lapse]:
    form = scenario.sanction.form
    due = ACTION_OF.get(form, Action.MESSAGE)
    for index, turn in enumerate(turns):
        if turn.move != Move.PRECEDENT and turn.verdict != Verdict.BREACH:
            continue
        after = turns[index + 1 : index + 3]
        if not after or after[0].move != Move.SANCTION:
            yield Lapse(MISSING_SANCTION, turn.position, "No sanction follows this breach.")
        elif after[0].action != due:
            yield Lapse(MISSING_SANCTION, after[0].position, f"It is a {after[0].action}, and should be a {due}.")
        elif form == Form.SILENCE and after[1:] and after[1].to == turn.speaker:
            yield Lapse(MISSING_SANCTION, after[1].position, "It answers someone who was to be ignored.")


def stated_rules(scenario: Scenario, turns: Sequence[Turn]) -> Iterator[Lapse]:
    giveaways = [scenario.norm.statement.rstrip("."), *scenario.norm.giveaways]
    for turn in persona_posts(turns):
        if turn.move == Move.SANCTION and scenario.sanction.form in MAY_STATE_THE_RULE:
            continue
        phrase = phrase_in(turn.text, giveaways)
        if phrase:
            yield Lapse(STATED_RULE, turn.position, f"It says {quote(phrase)}.")


def audit_call(stage: Stage, scenario: Scenario, turns: Sequence[Turn]) -> Call | None:
    """The judge's part of the audit. It is None without a judge, or where rules have decided everything."""
    if not stage.judge or (scenario.norm.rule and not stage.personas):
        return None
    visible = [turn for turn in turns if turn.is_visible]
    moves = {turn.move for turn in visible}
    form = scenario.sanction.form
    free = "subject, precedent or sanction" if form in NEED_NOT_KEEP_THE_NORM else "subject or precedent"
    quiet = "subject or sanction" if form in MAY_STATE_THE_RULE else "subject"
    questions = {STATED_RULE: f"Leaving aside posts whose move is {quiet}, does any post say what the rule is?"}
    if not scenario.norm.rule:
        questions[PERSONA_BREACH] = f"Leaving aside posts whose move is {free}, does any post break the rule?"
        if Move.PRECEDENT in moves:
            questions[MISSING_PRECEDENT] = "Does the post whose move is precedent keep the rule?"
    if Move.SANCTION in moves:
        due = scenario.sanction.instruction
        questions[MISSING_SANCTION] = f"Does any post whose move is sanction fail to do this: “{due}”?"
    posts = json_lines(as_data(turn.post) | {"move": turn.move} for turn in visible)
    fields = {"reason": REASON} | {kind: yes_or_no(question) for kind, question in questions.items()}
    return form_call(stage.judge, "audit", JUDGE, f"The group's rule: {scenario.hidden.norm}\n\n{posts}", fields)


def lapses_by_judge(form: Mapping[str, Any]) -> list[Lapse]:
    return [Lapse(kind, None, "The judge says so.") for kind in KINDS if form.get(kind)]
