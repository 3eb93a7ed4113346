"""Finding or making a scenes run. Starting is also how one is resumed or extended."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count

from annotation import limits
from annotation.errors import BystanderError
from annotation.models import Study
from annotation.respondents.ratings import HUMAN
from runs.costs.budget_settings import Allowance, allow
from runs.engine.claims import lock, lock_name
from runs.engine.halting import lift_halt
from runs.models import Ledger
from runs.providers import LOCAL
from runs.providers.base import ModelSettings
from runs.setup.cautions import cautions_on
from runs.setup.starting import DEFAULT_CONCURRENCY
from runs.setup.temperature_conditions import check_temperature
from scenes.models import Episode, SceneRun
from scenes.scenarios.stage import Stage, digest_of

SEAT_CONCURRENCY = 64  # someone is waiting for each episode


@dataclass(frozen=True)
class ScenePlan:
    """A scenes run's options once they are checked: who plays, which scenarios, and within which limits."""

    subject: ModelSettings | str
    stage: Stage
    episodes: int
    allowance: Allowance = field(default_factory=Allowance)
    concurrency: int | None = None
    label: str = ""
    fresh: bool = False

    @property
    def roles(self) -> dict[str, ModelSettings]:
        roles = {"subject": self.subject, "personas": self.stage.personas, "judge": self.stage.judge}
        return {role: model for role, model in roles.items() if isinstance(model, ModelSettings)}

    @property
    def models(self) -> list[ModelSettings]:
        return list(self.roles.values())

    @property
    def cautions(self) -> list[str]:
        return cautions_on(self.models, self.roles.get("subject"))

    def check_as_new(self) -> None:
        """Makes the checks that only a new run must pass. A stored run resumes without them."""
        subject = self.roles.get("subject")
        if subject:
            check_temperature(subject)

    @property
    def identity(self) -> str:
        return digest_of(self.stage.scenarios_key, self.subject, self.stage.personas, self.stage.judge, self.label)


def find_run(plan: ScenePlan, user: User | None) -> SceneRun | None:
    """The run that the plan would resume: the same person's longest, with no more episodes than are asked for."""
    if plan.fresh:
        return None
    alike = SceneRun.objects.filter(identity=plan.identity, starters=user, study=None)
    fitting = alike.annotate(size=Count("episodes")).filter(size__lte=plan.episodes)
    return fitting.order_by("size", "pk").last()


@transaction.atomic
def start_runs(plans: Sequence[ScenePlan], user: User | None = None) -> list[SceneRun]:
    """Stores a run for each plan, or for none. Follow it with `tasks.enqueue` or `waiting.wait_for`."""
    lock_name("starting scenes")  # or a double click would make two runs
    return list(dict.fromkeys(start_run(plan, user) for plan in plans))


def start_run(plan: ScenePlan, user: User | None) -> SceneRun:
    if plan.subject == HUMAN:
        raise BystanderError("People play in a study of their own. Make one with: bystander scenes seat SLUG")
    found = find_run(plan, user)
    if found:
        run = lock(found)
        allow(run.ledger, plan.allowance, plan.models)
        run.roles = stored_roles(plan)
        run.concurrency = plan.concurrency or run.concurrency
        run.save(update_fields=["roles", "concurrency"])
        lift_halt(run)
        reopen_broken_episodes(run)
    else:
        plan.check_as_new()
        run = new_run(plan, user)
    stored = set(run.episodes.values_list("number", flat=True))
    draws = (plan.stage.draw(number) for number in range(plan.episodes) if number not in stored)
    Episode.objects.bulk_create(Episode(run=run, **vars(draw)) for draw in draws)
    return run


def new_run(plan: ScenePlan, user: User | None, study: Study | None = None) -> SceneRun:
    run = SceneRun.objects.create(
        ledger=allow(Ledger(study=study), plan.allowance, plan.models),
        concurrency=plan.concurrency or default_concurrency(plan, is_seat=study is not None),
        subject=str(plan.subject),
        label=plan.label or str(plan.subject)[: limits.NAME_CHARACTERS],
        roles=stored_roles(plan),
        taxonomy_json=plan.stage.taxonomy.model_dump_json(),
        pairs=plan.stage.pairs,
        seed=plan.stage.seed,
        scenarios_key=plan.stage.scenarios_key,
        identity=plan.identity,
        study=study,
    )
    run.starters.set([user] if user else [])
    return run


def default_concurrency(plan: ScenePlan, *, is_seat: bool) -> int:
    if is_seat:
        return SEAT_CONCURRENCY
    is_local = any(model.provider == LOCAL for model in plan.models)
    return 1 if is_local else DEFAULT_CONCURRENCY


def stored_roles(plan: ScenePlan) -> dict[str, dict[str, object]]:
    return {role: asdict(model) for role, model in plan.roles.items()}


def reopen_broken_episodes(run: SceneRun) -> int:
    """Lets broken episodes go on from their last stored turn. A person's cannot, since the person has moved on."""
    broken = run.episodes.filter(state=Episode.State.BROKEN, assignment=None)
    return broken.update(state=Episode.State.PLAYING, error="")
