"""Options as a command's flags."""

from argparse import ArgumentParser, _ActionsContainer
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from annotation.errors import BystanderError
from annotation.management.base import number_between
from annotation.message_rewording import flag_for
from runs.workloads.options.declaring import AnyOptions, DeclaredOption, HelpGroup, options_of
from runs.workloads.options.problems import describe_problems
from runs.workloads.options.prompt_files import read_prompt_file
from runs.workloads.options.shared import ResumeOptions


def add_flags(parser: ArgumentParser, shape: type[BaseModel], *, leave_out: Collection[str] = ()) -> None:
    """Adds a flag for each option, under its heading."""
    headings = {group: parser.add_argument_group(group.value) for group in HelpGroup}  # an empty one is not shown
    for name, option in options_of(shape).items():
        if name not in leave_out:
            add_flag(headings[option.help_group] if option.help_group else parser, option)


def add_resume_flags(parser: ArgumentParser) -> None:
    for option in options_of(ResumeOptions).values():
        add_flag(parser, option)


def given_resume_flags(parsed: Mapping[str, Any]) -> dict[str, Any]:
    return given_flags(ResumeOptions, parsed)


def add_flag(container: _ActionsContainer, option: DeclaredOption, **overrides: Any) -> None:
    """Adds one option's flag. `overrides` go to argparse, for a command that reads the flag in its own way."""
    flag = option.flag
    names = [flag_for(option.name), flag.alias] if flag.alias else [flag_for(option.name)]
    settings: dict[str, Any] = {"help": flag.help, "required": option.is_required}
    if option.json_type == "boolean":
        settings["action"] = "store_true"
    else:
        settings["metavar"] = flag.metavar or "|".join(option.choices) or None
    if flag.reads_file:
        settings["type"] = Path
    if flag.checks_range and option.number_type:
        settings["type"] = number_between(option.least, option.most, option.number_type)
    container.add_argument(*names, **(settings | overrides))


def given_flags(shape: type[BaseModel], parsed: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, among all that argparse parsed. A file's name gives way to its text."""
    given = {}
    for name, option in options_of(shape).items():
        value = parsed.get(name)
        if value is not None and value is not False:
            given[name] = read_prompt_file(value) if option.flag.reads_file else value
    return given


def read_flags(shape: type[AnyOptions], given: Mapping[str, Any]) -> AnyOptions:
    """Checks the options, and names a faulty one by its flag."""
    try:
        return shape.model_validate(given)
    except ValidationError as error:
        problems = [f"{flag_for(name)} {problem}" for name, problem in describe_problems(error, shape)]
        raise BystanderError(" ".join(problems)) from None
