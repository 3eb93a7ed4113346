"""What a run would ask and cost, worked out without a call and without storing anything."""

import json
from dataclasses import dataclass
from statistics import fmean

from annotation.errors import counted
from annotation.models import Item, Study
from runs.costs.budget import ceiling, request_bytes
from runs.costs.budget_settings import prices_for
from runs.costs.prices import Price, dollars
from runs.models import Halt, Ledger, Outcome, Run
from runs.models.steps import Call
from runs.prompting.asking import Asker
from runs.providers import open_provider
from runs.providers.base import reply_limit
from runs.setup.cautions import cautions_on_plan
from runs.setup.starting import Plan, Restart, find_run, restart_of
from runs.setup.temperature_conditions import check_conditions

ITEMS_MEASURED = 20
BYTES_PER_TOKEN = 4
FREE_TEXT_TOKENS, TYPED_ANSWER_TOKENS, LIKELY_REASONING_TOKENS = 500, 60, 2_000
STAND_IN_ADVICE = "[the model's advice]"


@dataclass(frozen=True)
class Estimate:
    name: str
    resumes: Run | None
    prompt: str
    items: int
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None  # none without a price
    most_per_call: float | None  # what a budget holds for each call in flight
    budget_left: float | None
    restart: Restart | None = None
    kept_budget: float | None = None  # that of the run which is resumed, if no other is given
    cautions: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        return " ".join([self.outlook, *self.cautions])

    @property
    def outlook(self) -> str:
        """What would be asked, and what it would cost."""
        outlook = self._size_and_cost
        if self.calls and self.kept_budget is not None:
            outlook += f" It keeps its budget of {dollars(self.kept_budget)}."
        return outlook + (self.restart.forecast if self.restart else "")

    @property
    def _size_and_cost(self) -> str:
        state = self.restart.state if self.restart else "finished"
        start = f"It resumes {self.resumes}" if self.resumes else "A new run"
        if not self.calls:
            done = "" if state == "finished" else ". All that is asked for here is done"
            return f"{start}, which is {state}{done}, so no call would be made."
        if state in Halt.values:
            start += f", which is {state}"
        size = (
            f"{start}: {counted(self.calls, 'call')} on {counted(self.items, 'item')}, "
            f"about {self.input_tokens:,} input and {self.output_tokens:,} output tokens."
        )
        if self.cost is None or self.most_per_call is None:
            return f"{size} No price is known, so there is no estimate of the cost."
        money = f"{size} Estimated cost: {dollars(self.cost)}."
        if self.budget_left is not None and self.budget_left < self.most_per_call:
            return (
                f"{money} The budget does not cover the {dollars(self.most_per_call)} that one call could cost. "
                "Raise it, or lower the token limit."
            )
        is_short = self.budget_left is not None and self.budget_left < self.cost
        return f"{money} The budget would stop it early." if is_short else money


def estimate(study: Study, plan: Plan) -> Estimate:
    check_conditions(study, [plan])
    asker = plan.asker_for(study)
    run = find_run(study, plan, asker)
    ledger = run.ledger if run else Ledger()
    models = plan.design.models_with(plan.model)
    prices = prices_for(ledger, plan.allowance, models)
    item_ids = list(plan.items_of(study).values_list("pk", flat=True))
    owed = len(item_ids) * plan.samples * len(asker.parts)
    if run:
        owed -= run.samples.filter(plan.asked_for(study)).exclude(outcome__in=["", Outcome.FAILED]).count()
    measured = study.items.filter(pk__in=item_ids[:: max(1, len(item_ids) // ITEMS_MEASURED)]).order_by("position")
    samples = [calls_for(asker, item, part) for item in measured for part in asker.parts]
    sizes = [[Size.of(call) for call in calls] for calls in samples]
    is_priced = all(str(model) in prices for model in models)
    budget = ledger.budget if plan.allowance.budget is None else plan.allowance.budget
    return Estimate(
        name=plan.label or str(plan.model),
        resumes=run,
        prompt="\n\n".join(map(as_shown, samples[0])),
        items=len(item_ids),
        calls=owed * len(models),
        input_tokens=round(owed * fmean(sum(size.input_tokens for size in own) for own in sizes)),
        output_tokens=round(owed * fmean(sum(size.output_tokens for size in own) for own in sizes)),
        cost=owed * fmean(sum(size.cost(prices) for size in own) for own in sizes) if is_priced else None,
        most_per_call=max(size.most(prices) for own in sizes for size in own) if is_priced else None,
        budget_left=None if budget is None else budget - ledger.spent - ledger.held,
        restart=restart_of(run, study, plan) if run else None,
        kept_budget=ledger.budget if plan.allowance.budget is None else None,
        cautions=tuple(cautions_on_plan(study, plan)),
    )


def calls_for(asker: Asker, item: Item, part: str) -> list[Call]:
    judging = [asker.judge_call(item, part, 0, STAND_IN_ADVICE)] if asker.design.judge else []
    return [asker.first_call(item, part, 0), *judging]


def as_shown(call: Call) -> str:
    return "\n\n".join(
        f"[{', '.join(filter(None, [call.step, message.role]))}]\n{message.content}" for message in call.chat.messages
    )


@dataclass(frozen=True)
class Size:
    call: Call
    request_bytes: int
    input_tokens: float
    output_tokens: float

    @classmethod
    def of(cls, call: Call) -> "Size":
        size, model = request_bytes(open_provider(call.model).build_request(call.chat)), call.model
        written: float = FREE_TEXT_TOKENS
        if sheet := call.chat.sheet:
            filled = json.dumps({ask.key: next(iter(ask.options), "") for ask in sheet.asks})
            written = len(filled) / 3 + sum(TYPED_ANSWER_TOKENS for ask in sheet.asks if not ask.options)
        thinking = 0 if model.reasoning in ("", "none") else LIKELY_REASONING_TOKENS
        advice = FREE_TEXT_TOKENS if STAND_IN_ADVICE in call.chat.text else 0
        return cls(call, size, size / BYTES_PER_TOKEN + advice, min(written + thinking, reply_limit(model, call.chat)))

    def cost(self, prices: dict[str, Price]) -> float:
        return prices[str(self.call.model)].of(self.input_tokens, self.output_tokens)

    def most(self, prices: dict[str, Price]) -> float:
        return ceiling(prices[str(self.call.model)], self.request_bytes, reply_limit(self.call.model, self.call.chat))
