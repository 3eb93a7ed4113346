"""Hooks: functions that one app declares and others provide."""

import re
from inspect import getclosurevars, isfunction

import pytest

from annotation import hooks
from annotation.errors import BystanderError
from annotation.hooks import Hook
from runs import hooks as run_hooks
from surveys import hooks as survey_hooks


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


@pytest.mark.parametrize("module", [hooks, survey_hooks, run_hooks])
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
