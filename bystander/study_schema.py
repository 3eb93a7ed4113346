"""The study file's JSON Schema, for editors.

It is wider than the models in two ways. An editor reads `1` and `true` as a number and a truth value, where Bystander
reads the text that was typed. And a file may use shorthands, translate inline and extend a bundled study.
"""

import re
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from annotation.files.study_file.reading import bundled_studies
from annotation.spec import StudySpec

TEXT = ["string", "number", "boolean"]
LANGUAGE = "[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})?"
TRUTH_WORDS = [case(word) for word in ("yes", "no", "on", "off") for case in (str.lower, str.title, str.upper)]
# Each kind of value with an example, and what it adds to the schema of a key that takes it as a shorthand.
SHORTHANDS: list[tuple[Any, list[str], JsonSchemaValue]] = [
    ("a", TEXT, {}),
    (["a"], ["array"], {"items": {"type": TEXT}}),
    ({"a": "b"}, ["object"], {"additionalProperties": {"type": [*TEXT, "null"]}}),
]


class AsEditorsRead(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return super().str_schema(schema) | {"type": TEXT if schema.get("min_length") else [*TEXT, "null"]}

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        return {"anyOf": [{"type": "boolean"}, {"enum": TRUTH_WORDS}]}

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        """A validator that turns one kind of value into another is a shorthand, so a new one needs no change here."""
        widened = self.generate_inner(schema["schema"])
        expand: Any = schema["function"]["function"]
        for example, types, rules in SHORTHANDS:
            if type(expand(example)) is not type(example):
                own = widened["type"]
                widened = rules | widened | {"type": [*([own] if isinstance(own, str) else own), *types]}
        return widened

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        part = super().model_schema(schema)
        names = "|".join(map(re.escape, part["properties"]))
        return part | {"patternProperties": {rf"^({names})\.{LANGUAGE}$": {"description": "A translation."}}}

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        return {"oneOf": super().tagged_union_schema(schema)["oneOf"]}  # `discriminator` is OpenAPI's own


def study_schema() -> JsonSchemaValue:
    schema = StudySpec.model_json_schema(schema_generator=AsEditorsRead, ref_template="#/definitions/{model}")
    schema["properties"]["extends"] = {
        "description": "A bundled study, from which every key that is not given here is taken.",
        "enum": list(bundled_studies()),
    }
    schema["anyOf"] = [{"required": schema.pop("required")}, {"required": ["extends"]}]
    schema["definitions"] = schema.pop("$defs")
    return {"$schema": "http://json-schema.org/draft-07/schema#"} | schema | {"title": "Bystander study file"}
