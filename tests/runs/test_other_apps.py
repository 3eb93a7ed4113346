"""Another app has its calls made by subclassing `Workload`, as the manual shows, with no driver."""

import pytest
from django.apps import apps
from django.db import connection, models

from runs.costs.budget_settings import Allowance, allow
from runs.costs.prices import Price
from runs.engine.waiting import wait_for
from runs.models import Claimable, Ledger, Workload
from runs.models.steps import Call
from runs.providers import model_settings
from runs.providers.base import Chat, Message
from tests.support.model_server import completion


@pytest.fixture
def debates(transactional_db, model_server):
    class Debate(Workload):
        model = model_settings("openai:debater", model_server.url)

        class Meta:
            app_label = "runs"

        def units(self):
            return self.rounds.all()

        def owed(self):
            return self.rounds.filter(said="")

        def steps(self, unit):
            first = yield Call(self.model, Chat([Message("user", "Begin.")]))
            second = yield Call(self.model, Chat([Message("user", first.value)]))
            self.rounds.filter(pk=unit.pk).update(said=second.value)

    class Round(Claimable):
        debate = models.ForeignKey(Debate, models.CASCADE, related_name="rounds")
        said = models.TextField()

        class Meta:
            app_label = "runs"

    with connection.schema_editor() as schema:
        schema.create_model(Debate)
        schema.create_model(Round)
    yield Debate
    with connection.schema_editor() as schema:
        schema.delete_model(Round)
        schema.delete_model(Debate)
    del apps.all_models["runs"]["round"], apps.all_models["runs"]["debate"], Ledger.debate
    apps.clear_cache()


def test_a_workload_with_only_units_owed_and_steps_is_worked_through_and_charged(debates, model_server):
    model_server.respond = lambda request: completion(request["messages"][0]["content"] + " No.")
    allowance = Allowance(budget=5, prices={"openai:debater": Price(1, 1)})
    debate = debates.objects.create(ledger=allow(Ledger(), allowance, [debates.model]), concurrency=8)
    debate.rounds.create()
    debate.rounds.create()

    wait_for([debate])

    ledger = Ledger.objects.get()
    assert [unit.said for unit in debate.rounds.all()] == ["Begin. No. No."] * 2
    assert (debate.current_state(), ledger.attempts.count(), ledger.held) == ("finished", 4, 0)
    assert ledger.spent > 0
