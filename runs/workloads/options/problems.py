"""Wording what is wrong with the options that someone gave."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import BaseModel, ValidationError

from annotation.errors import BystanderError, suggest
from annotation.files.study_file.shape import describe
from annotation.message_rewording import for_role


def describe_problems(error: ValidationError, shape: type[BaseModel]) -> Iterator[tuple[str, str]]:
    """Yields the name of each faulty option, with the rest of a sentence about it."""
    for details in error.errors():
        name = str(details["loc"][0])
        if details["type"] == "extra_forbidden":
            yield name, f"is not a known key.{suggest(name, shape.model_fields)}"
        else:
            yield name, describe(details)


@contextmanager
def naming_options_of(role: str, shape: type[BaseModel]) -> Iterator[None]:
    """Makes a fault in one of several models name that model's own options."""
    try:
        yield
    except BystanderError as error:
        raise BystanderError(for_role(str(error), role, shape.model_fields)) from None
