"""Hooks are typed functions to the project, and Django signals to programs that were written against a release."""

import re
from contextlib import ExitStack
from importlib import import_module
from inspect import getclosurevars, isfunction

import pytest
from django.dispatch import receiver
from django.http import HttpResponse

from annotation import hooks
from annotation.errors import BystanderError
from annotation.hooks import Hook
from annotation.models import Study
from annotation.respondents.model_facts import ModelFacts
from surveys import hooks as survey_hooks
from surveys.models import Participant
from tests.support.raters import Rater


@pytest.fixture
def greet():
    @Hook
    def greet(study, name): ...

    return greet


def test_providers_take_plain_arguments_and_answer_in_order(greet):
    greet.provide(lambda study, name: f"Hello, {name} of {study}")
    greet.provide(lambda study, name: None)

    assert greet("pilot", "Ada") == greet(name="Ada", study="pilot") == ["Hello, Ada of pilot", None]


def test_an_error_reaches_the_caller_before_later_providers_run(greet):
    def refuse(study, name):
        raise BystanderError("No.")

    called = []
    greet.provide(refuse)
    greet.provide(lambda study, name: called.append(name))

    with pytest.raises(BystanderError, match="No"):
        greet("pilot", "Ada")
    assert called == []


def test_a_provider_is_added_once_and_can_be_disconnected(greet, settings):
    def hello(study, name):
        return name

    settings.DEBUG = True  # under which Django checks each receiver's arguments
    greet.provide(hello)
    greet.provide(hello)

    assert greet("pilot", "Ada") == ["Ada"]
    assert greet.disconnect(hello)
    assert greet("pilot", "Ada") == []


@pytest.mark.parametrize("module", [hooks, survey_hooks])
def test_each_hook_names_the_apps_that_provide_it(module):
    declared = {name: hook for name, hook in vars(module).items() if isinstance(hook, Hook)}
    assert declared
    for name, hook in declared.items():
        named = re.search(r"Provided\s+by\s+([^.]+)", hook.__doc__)[1]
        providers = [
            getclosurevars(receiver).nonlocals["provider"] for _, receiver, _ in hook.receivers if isfunction(receiver)
        ]
        assert {provider.__module__.split(".")[0] for provider in providers} == set(re.findall(r"\w+", named)) - {
            "and"
        }, name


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
