"""Options as the keys of a request to the API."""

from typing import Any

from pydantic import ValidationError
from rest_framework import exceptions, serializers

from annotation.api.inputs import Input
from annotation.errors import BystanderError
from runs.workloads.options.declaring import AnyOptions, options_of
from runs.workloads.options.problems import describe_problems
from runs.workloads.options.shared import ResumeOptions


def read_body(body: Any, shape: type[AnyOptions]) -> AnyOptions:
    """Checks a request's options. They must have JSON's own types, where a command takes a number or a list as text."""
    if not isinstance(body, dict):
        raise exceptions.ParseError("The body must be a JSON object of options.")
    lists = [name for name, option in options_of(shape).items() if option.json_type == "array"]
    not_lists = [name for name in lists if not isinstance(body.get(name), list | None)]
    if not_lists:
        raise exceptions.ValidationError(dict.fromkeys(not_lists, "must be a list."))
    whole = {name: int(value) for name, value in body.items() if isinstance(value, float) and value.is_integer()}
    try:
        return shape.model_validate(body | whole, strict=True)
    except ValidationError as error:
        if not all(details["loc"] for details in error.errors()):
            raise exceptions.ParseError("An option's name is not valid text.") from None
        problems = dict(describe_problems(error, shape))
        fits_the_schema = all(details["type"] == "value_error" for details in error.errors())
        if fits_the_schema:
            raise BystanderError(" ".join(f"{name} {problem}" for name, problem in problems.items())) from None
        raise exceptions.ValidationError(problems) from None


class ResumeSerializer(Input):
    def get_fields(self) -> dict[str, Any]:
        fields = {}
        for name, option in options_of(ResumeOptions).items():
            kind = serializers.IntegerField if option.number_type is int else serializers.FloatField
            fields[name] = kind(
                min_value=option.least, max_value=option.most, required=False, help_text=option.description
            )
        return fields
