"""What the parts of a study file are made of."""

import re
from collections import Counter
from functools import cache
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from annotation.errors import quote


def matching(pattern: str, rule: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{quote(text)} is not allowed: {rule}")
        return text

    return AfterValidator(check)


def each_once(names: list[str]) -> list[str]:
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise ValueError(f"lists {quote(repeated[0])} more than once")
    return names


Text = Annotated[str, Field(min_length=1)]
Key = Annotated[str, matching(r"[^\W_][\w-]*(\.[\w-]+)*", "use letters, digits, '_' and '-', with '.' between parts")]
Slug = Annotated[str, matching(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", "use up to 60 letters, digits, '-' and '_'")]
Code = Annotated[str, matching(r"[\w-]{1,64}", "use up to 64 letters, digits, '-' and '_'")]
WebAddress = Annotated[str, matching(r"https?://\S+", "give a full address that starts with https://")]
Names = Annotated[list[Text], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
ColumnName = Annotated[str, AfterValidator(str.casefold)]  # of the items, whose headings are read in any case
NamedColumn = Annotated[Text, AfterValidator(str.casefold)]

IS_SHOWN = object()
# A key of a question's or a check's own type that raters read. It is translated, and in a question takes placeholders.
ShownText = Annotated[str, IS_SHOWN]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False)

    @classmethod
    @cache
    def shown_keys(cls) -> tuple[str, ...]:
        """Its keys that are a `ShownText`."""
        return tuple(name for name, field in cls.model_fields.items() if IS_SHOWN in field.metadata)
