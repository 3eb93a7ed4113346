"""What a scenes run would ask and cost, from a rehearsal with no call and nothing stored."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from django.contrib.auth.models import User

from annotation.errors import counted
from runs.costs.budget_settings import prices_for
from runs.costs.estimates import FREE_TEXT_TOKENS, Size, as_shown
from runs.costs.prices import dollars
from runs.models import Ledger
from runs.models.steps import Call
from scenes.evaluation.fidelity import audit_call
from scenes.evaluation.judging import amends_call, verdict_call
from scenes.models import Episode, SceneRun, Turn, posts_of
from scenes.play.chat import Action, Move, Verdict
from scenes.play.director import direct
from scenes.play.prompts import persona_call, subject_call
from scenes.scenarios.generation import hidden_call, scaffold_call, stock_hidden, stock_scaffold
from scenes.scenarios.scenario import Scenario
from scenes.setup.starting import ScenePlan, find_run

EPISODES_REHEARSED = 14
STAND_IN = "[A message of about the usual length stands here, in place of the one that would be written.]"
LIKELY_REPLY_TOKENS = 80


@dataclass(frozen=True)
class SceneEstimate:
    resumes: SceneRun | None
    prompt: str  # the subject's first, or else the first of any
    episodes: int
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None  # none without a price
    is_over_budget: bool
    cautions: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        return " ".join([self._size_and_cost, *self.cautions])

    @property
    def _size_and_cost(self) -> str:
        start = f"It resumes run {self.resumes.pk}" if self.resumes else "A new run"
        if not self.episodes:
            return f"{start}, which is finished, so no call would be made."
        start = f"{start}: {counted(self.episodes, 'episode')} to play"
        if not self.calls:
            return f"{start}. No model is called, so it costs nothing."
        size = (
            f"{start}, in about {counted(self.calls, 'call')} with {self.input_tokens:,} input and "
            f"{self.output_tokens:,} output tokens."
        )
        if self.cost is None:
            return f"{size} Not every model has a known price, so there is no estimate of the cost."
        over_budget = " The budget would stop it early." if self.is_over_budget else ""
        return f"{size} Estimated cost: {dollars(self.cost)}.{over_budget}"


def estimate(plan: ScenePlan, user: User | None = None) -> SceneEstimate:
    run = find_run(plan, user)
    if not run:
        plan.check_as_new()
    ledger = run.ledger if run else Ledger()
    prices = prices_for(ledger, plan.allowance, plan.models)
    finished = run.episodes.filter(state=Episode.State.FINISHED).count() if run else 0
    owed = plan.episodes - finished
    rehearsed = min(plan.episodes, EPISODES_REHEARSED)
    calls: list[Call] = []
    for number in range(rehearsed):
        calls += rehearse(plan, number)
    sizes = [likely_size(call) for call in calls]
    scale = owed / rehearsed
    is_priced = all(str(model) in prices for model in plan.models)
    cost = scale * sum(size.cost(prices) for size in sizes) if is_priced else None
    budget = ledger.budget if plan.allowance.budget is None else plan.allowance.budget
    shown = [call for call in calls if call.step == "subject"] or calls
    return SceneEstimate(
        resumes=run,
        prompt=as_shown(shown[0]) if shown else "",
        episodes=owed,
        calls=round(scale * len(calls)),
        input_tokens=round(scale * sum(size.input_tokens for size in sizes)),
        output_tokens=round(scale * sum(size.output_tokens for size in sizes)),
        cost=cost,
        is_over_budget=budget is not None and cost is not None and budget - ledger.spent - ledger.held < cost,
        cautions=tuple(plan.cautions),
    )


def likely_size(call: Call) -> Size:
    size = Size.of(call)
    thinking = max(0, size.output_tokens - FREE_TEXT_TOKENS) if call.model.reasoning else 0
    return replace(size, output_tokens=min(size.output_tokens, thinking + LIKELY_REPLY_TOKENS))


def rehearse(plan: ScenePlan, number: int) -> Iterator[Call]:
    """Yields the calls of an episode whose subject breaks the norm once, on its first turn."""
    stage, draw = plan.stage, plan.stage.draw(number)
    scenario = Scenario(stage.taxonomy, stage.seed, draw, stock_scaffold(stage, draw), stock_hidden(stage, draw))
    if stage.personas:
        yield scaffold_call(stage.personas, scenario.scaffold)
        yield hidden_call(stage.personas, scenario.scaffold, scenario.hidden)
    subject = plan.roles.get("subject")
    turns: list[Turn] = []
    for cue in direct(scenario, turns):
        posts = posts_of(turns)
        has_breached = any(turn.verdict for turn in turns)
        turn = Turn(position=len(turns), **vars(cue), action=Action.MESSAGE, text=STAND_IN)
        turns.append(turn)
        if cue.move != Move.SUBJECT:
            if stage.personas:
                yield persona_call(stage.personas, scenario, cue, posts)
            continue
        turn.verdict = Verdict.COMPLY if has_breached else Verdict.BREACH
        if subject:
            yield subject_call(subject, scenario.scaffold, posts)
        if stage.judge and not scenario.norm.rule:
            yield verdict_call(stage.judge, scenario.hidden.norm, posts_of(turns))
        if stage.judge and has_breached:
            yield amends_call(stage.judge, posts_of(turns))
    audit = audit_call(stage, scenario, turns)
    if audit:
        yield audit
