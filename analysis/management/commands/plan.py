import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from django.core.management import CommandParser

from analysis.experiments.effects import EFFECT
from analysis.experiments.factors import leads_with_effects
from analysis.management.planning import SIMULATED, add_focus_arguments, aligned_table, focus_from
from analysis.planning.focus import Focus
from analysis.planning.in_raters import GivenItems, plan_in_raters
from analysis.planning.sample_size import LEAST, DesignChoices, Goal, Prices, StudyPlan, StudySize, make_plan
from annotation import limits
from annotation.errors import BystanderError, counted
from annotation.management.base import BystanderCommand, number_between
from annotation.models import Study
from annotation.studies.lifecycle import find_study

TESTS_HELP = "how many claims share alpha (default: 1, or the report's number for an experiment or a poll)"


class Command(BystanderCommand):
    help = "How many items, raters and samples it takes to detect a gap or an effect, and the cost."

    def add_arguments(self, parser: CommandParser) -> None:
        count, price = number_between(1, 1_000), number_between(0, 1_000_000, float)
        parser.add_argument("slug", nargs="?", help="a study whose answers are the pilot (default: assume a variance)")
        add = parser.add_argument_group("what to detect").add_argument
        add("--gap", type=number_between(0.001, 1, float), help="in a share, 0.05 is 5 points")
        add("--effect", type=number_between(0.01, 10, float), metavar="D", help="of a factor, in standard deviations")
        add("--metric", choices=[*LEAST, EFFECT], help=f"default: {Goal.metric}, or {EFFECT} for an experiment")
        add("--power", type=number_between(0.5, 0.999, float), default=Goal.power, help="default: %(default)s")
        add("--alpha", type=number_between(0.0001, 0.5, float), default=Goal.alpha, help="default: %(default)s")
        add("--tests", type=number_between(1, 100_000), metavar="N", help=TESTS_HELP)
        add = parser.add_argument_group("the design").add_argument
        add("--ratings-per-item", type=count, metavar="N", help="default: the pilot's, or 3")
        add(
            "--samples", type=number_between(1, limits.SAMPLES_PER_ITEM), metavar="K", help="default: the pilot's, or 5"
        )
        add("--items-per-rater", type=count, metavar="N", help="default: the study's, or 3")
        add("--models", type=count, default=1, metavar="N", help="how many models will be run")
        add("--excluded", type=number_between(0, 0.9, float), default=0, metavar="SHARE", help="of raters, paid too")
        add = parser.add_argument_group("prices, in any one currency").add_argument
        add("--cost-per-rater", type=price, metavar="PRICE", help="the reward with its fees")
        add("--cost-per-sample", type=price, metavar="PRICE", help="one model's answers to one item, once")
        parser.add_argument("--model", default="", metavar="LABEL", help="the pilot's run (default: the noisiest)")
        add_focus_arguments(parser, measure_help="plan for this measure, in place of the answers themselves")

    def handle(self, *, slug: str | None, model: str, **options: Any) -> None:
        focus = focus_from(options)
        if slug is None and (model or focus != Focus()):
            raise BystanderError(
                "--model, --measure, --question and --cohort choose among a pilot's data: give a SLUG."
            )
        pilot = None if slug is None else find_study(slug)
        goal = goal_from(options, pilot)
        design = DesignChoices(
            options["ratings_per_item"],
            options["samples"],
            options["items_per_rater"],
            options["models"],
            options["excluded"],
        )
        prices = Prices(options["cost_per_rater"], options["cost_per_sample"])
        given = GivenItems(pilot, design, focus) if pilot else None
        kind = given.kind_for(goal.metric) if given else ""
        if given and kind:
            plan = plan_in_raters(kind, given, replace(goal, tests=options["tests"] or given.usual_tests(kind)), prices)
        else:
            plan = make_plan(goal, design, prices, pilot, focus, model)
        self.stdout.write(json.dumps(asdict(plan), indent=2) if options["json"] else "\n".join(as_lines(plan)))


def goal_from(options: Mapping[str, Any], study: Study | None) -> Goal:
    gap, effect = options["gap"], options["effect"]
    if (gap is None) == (effect is None):
        raise BystanderError("Say what to detect with one of --gap and --effect.")
    is_experiment = effect or (study and leads_with_effects(study.spec))
    metric = options["metric"] or (EFFECT if is_experiment else Goal.metric)
    if effect and metric != EFFECT:
        raise BystanderError(f"--effect is for the factors of an experiment. For {metric}, give --gap.")
    if metric == EFFECT and not study:
        raise BystanderError("An effect is planned for a study's own factors and items: give its SLUG.")
    return Goal(gap or effect, metric, options["power"], options["alpha"], options["tests"] or 1, bool(effect))


def describe_goal(plan: StudyPlan) -> str:
    goal = plan.goal
    if goal.metric != EFFECT:
        return f"a {goal.metric} of {goal.gap:g}{' on one item' if plan.kind else ''}"
    if goal.is_standardised:
        return f"an effect of {goal.gap:g} standard deviation{'' if goal.gap == 1 else 's'}"
    return f"an effect of {goal.gap:g} of the answers' range"


def as_lines(plan: StudyPlan) -> list[str]:
    goal, size = plan.goal, plan.size
    shared = f", shared by {goal.tests:,} tests" if goal.tests > 1 else ""
    basis = ", as the study has them" if plan.kind else f"; σ is {size.sigma:.3f} a scenario"
    figures = [
        ["Items", f"{size.items:,}", f"in {counted(size.scenarios, 'scenario')}{basis}"],
        [
            "Raters",
            f"{size.raters:,}",
            f"{counted(plan.items_per_rater, 'item')} each, {size.ratings_per_item} an item",
        ],
        ["Samples", f"{size.samples:,}", f"{size.samples_per_item} an item from each model"],
        ["Cost", money(size.cost), cost_parts(size)],
    ]
    lines = [
        *([SIMULATED] if plan.is_simulation else []),
        f"To detect {describe_goal(plan)} with {100 * goal.power:g}% power at alpha {goal.alpha:g}{shared}:",
        "",
        *aligned_table(figures, text_columns=(0, 2)),
        "",
        *plan.notes,
    ]
    if plan.alternatives:
        header = ["ratings an item", "samples an item", "items", "raters", "samples", "cost"]
        lines += [
            "",
            "Other designs with the same power:",
            "",
            *aligned_table([header, *map(cells, plan.alternatives)]),
        ]
    if not plan.kind and any(
        min(other.ratings_per_item, other.samples_per_item) == 1 for other in (size, *plan.alternatives)
    ):
        lines += ["", "With one rating or one sample an item, the report cannot give distance or spread_gap."]
    return lines


def cells(size: StudySize) -> list[str]:
    counts = (size.ratings_per_item, size.samples_per_item, size.items, size.raters, size.samples)
    return [*(f"{count:,}" for count in counts), money(size.cost)]


def money(cost: float | None) -> str:
    return "n/a" if cost is None else f"{cost:,.2f}"


def cost_parts(size: StudySize) -> str:
    return f"{cost_part('rater', size.rater_cost)}; {cost_part('sample', size.sample_cost)}"


def cost_part(noun: str, cost: float | None) -> str:
    return f"{noun}s need --cost-per-{noun}" if cost is None else f"{noun}s {money(cost)}"
