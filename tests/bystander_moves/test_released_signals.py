"""To a program that was written against a release, a hook is still a Django signal."""

from contextlib import ExitStack
from importlib import import_module

import pytest
from django.dispatch import receiver
from django.http import HttpResponse

from annotation.models import Study
from annotation.respondents.model_facts import ModelFacts
from surveys.models import Participant
from tests.support.raters import Rater


@pytest.fixture
def released_signal():
    """Connects a receiver to a signal under its released name, until the test ends."""
    with ExitStack() as stack:

        def connect(name, function, sender):
            module, _, attribute = name.rpartition(".")
            signal = getattr(import_module(module), attribute)
            receiver(signal, sender=sender)(function)
            stack.callback(signal.disconnect, function, sender=sender)

        yield connect


def test_a_released_receivers_warning_is_passed_on(study, released_signal):
    from annotation.signals import announce_leaving

    released_signal("annotation.signals.data_leaving", lambda sender, study, **kwargs: f"Mind {study}.", Study)
    warnings = []

    announce_leaving(study, warnings.append)

    assert warnings == [f"Mind {study}."]


def test_a_released_receiver_describes_a_model_until_it_is_disconnected(study):
    from annotation.sources import describe_models, model_facts

    def describe(sender, study, **kwargs):
        return {"mine": ModelFacts(group=study.slug)}

    describe_models.connect(describe)
    try:
        assert model_facts(study) == {"mine": ModelFacts(group=study.slug)}
    finally:
        describe_models.disconnect(describe)
    assert model_facts(study) == {}


def test_a_released_receiver_puts_its_page_before_an_item(study, released_signal):
    def wait(sender, request, participant, step, **kwargs):
        return HttpResponse(f"<h1>Wait for {step.item}</h1>")

    rater = Rater(study)
    released_signal("surveys.views.rater.item_reached", wait, Participant)

    assert "Wait for" in rater.go_on().page.html


def test_a_released_program_sends_a_signal_to_the_projects_providers(study):
    from annotation.sources import describe_funnel, funnel_paragraph

    Rater(study).finish()

    ((_, paragraph),) = describe_funnel.send(Study, study=study, unknown_to_providers=True)

    assert paragraph
    assert paragraph == funnel_paragraph(study)
