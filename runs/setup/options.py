"""A run's options as a person gives them: on the command line, in a matrix file, in the console or to the API."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from annotation import limits
from annotation.advice import for_role
from annotation.errors import BystanderError, suggest
from annotation.files.study_file.shape import describe
from annotation.files.text import open_text, unreadable
from annotation.questions.instrument import storable
from runs.costs.budget_settings import LONGEST_TIMEOUT, MOST_BUDGET, Allowance
from runs.costs.prices import read_price
from runs.engine.work_loop import MAX_CONCURRENCY
from runs.providers import model_settings
from runs.providers.base import ModelSettings
from runs.setup.design import Design, Mode
from runs.setup.starting import DEFAULT_SAMPLES, Plan

Options = TypeVar("Options", bound=BaseModel)

PROMPT_CHARACTERS = 100_000
PROMPT_FILES = ("system_prompt", "template")  # the options that a command or a matrix gives as files


def split_commas(given: Any) -> Any:
    return [name for name in given.split(",") if name.strip()] if isinstance(given, str) else given


def with_plain_lines(text: str) -> str:
    """A file saved on Windows, or sent by a browser, must resume the same run."""
    return storable(text).replace("\r\n", "\n").replace("\r", "\n")


Line = Annotated[str, Field(max_length=500), AfterValidator(storable)]
PromptText = Annotated[str, Field(max_length=PROMPT_CHARACTERS), AfterValidator(with_plain_lines)]
Names = Annotated[list[Line], BeforeValidator(split_commas)]
Prices = Annotated[tuple[float, float], BeforeValidator(read_price)]
Count = Annotated[int, Field(ge=1, le=2_000_000_000)]
Budget = Annotated[float, Field(ge=0, le=MOST_BUDGET)]
Timeout = Annotated[float, Field(gt=0, le=LONGEST_TIMEOUT, description="The most seconds that one call may take.")]


class RunOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False)

    model: Line
    base_url: Line = ""
    api_key_env: Line = ""
    temperature: Annotated[float, Field(ge=0, le=2)] = 1
    reasoning: Line = ""
    max_tokens: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    schema_in_prompt: bool = False
    system_prompt: PromptText = ""
    template: PromptText = ""
    persona: PromptText = ""
    language: Line = ""
    questions: Names = []
    shuffle_options: bool = False
    completion: bool = False
    advice: Names = []
    judge: Line = ""
    judge_base_url: Line = ""
    judge_api_key_env: Line = ""
    samples: Annotated[int, Field(ge=1, le=limits.SAMPLES_PER_ITEM)] = DEFAULT_SAMPLES
    limit: Annotated[int, Field(ge=1, le=limits.ITEMS)] | None = None
    rated_only: bool = False
    label: Line = ""
    group: Annotated[Line, Field(max_length=60)] = ""
    fresh: bool = False
    concurrency: Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)] | None = None
    budget: Budget | None = None
    price: Prices | None = None
    judge_price: Prices | None = None
    requests_per_minute: Count | None = None
    tokens_per_minute: Count | None = None
    timeout: Timeout | None = None

    def plan(self) -> Plan:
        if self.advice and (self.completion or self.questions):
            raise BystanderError(
                "--advice names its own questions, and goes with neither --questions nor --completion."
            )
        if not self.judge and (self.judge_base_url or self.judge_api_key_env or self.judge_price):
            raise BystanderError("A judge's address, key or price needs a --judge.")
        if self.schema_in_prompt and self.completion:
            raise BystanderError("A completion has no schema, so --schema-in-prompt does not go with --completion.")
        judge = self._judge()
        sampling: dict[str, Any] = self.model_dump(include={"temperature", "reasoning", "max_tokens"})
        sampling["schema_in_prompt"] = self.schema_in_prompt and not judge  # advice has no schema, and its judge has
        model = model_settings(self.model, self.base_url, self.api_key_env, **sampling)
        design = Design(
            mode=Mode.ADVICE if self.advice else Mode.COMPLETION if self.completion else Mode.SURVEY,
            questions=tuple(self.advice or self.questions),
            judge=judge,
            **self.model_dump(include={"template", "system_prompt", "persona", "language", "shuffle_options"}),
        )
        priced = ((judge, self.judge_price), (model, self.price))
        prices = {str(whose): read_price(price) for whose, price in priced if price}
        price_options = {str(judge): "judge_price", str(model): "price"}
        allowance = Allowance(
            self.budget, self.requests_per_minute, self.tokens_per_minute, prices, self.timeout, price_options
        )
        scope = self.model_dump(include={"samples", "limit", "rated_only", "concurrency", "label", "group", "fresh"})
        return Plan(model, design, allowance, **scope)

    def _judge(self) -> ModelSettings | None:
        if not self.judge:
            return None
        server = (self.judge, self.judge_base_url, self.judge_api_key_env)
        with advising_on("judge", RunOptions):
            return model_settings(*server, temperature=0, schema_in_prompt=self.schema_in_prompt)


@contextmanager
def advising_on(role: str, shape: type[BaseModel]) -> Iterator[None]:
    """Makes a fault in one of several models name that model's own options."""
    try:
        yield
    except BystanderError as error:
        raise BystanderError(for_role(str(error), role, shape.model_fields)) from None


def option_problems(error: ValidationError, shape: type[BaseModel] = RunOptions) -> Iterator[tuple[str, str]]:
    """Each faulty option, with the rest of a sentence about it."""
    for details in error.errors():
        name = str(details["loc"][0])
        is_unknown = details["type"] == "extra_forbidden"
        yield name, f"is not a known key.{suggest(name, shape.model_fields)}" if is_unknown else describe(details)


def read_options(given: Mapping[str, Any]) -> RunOptions:
    return read_flags(RunOptions, given)


def read_flags(shape: type[Options], given: Mapping[str, Any]) -> Options:
    try:
        return shape.model_validate(given)
    except ValidationError as error:
        problems = (f"--{name.replace('_', '-')} {problem}" for name, problem in option_problems(error, shape))
        raise BystanderError(" ".join(problems)) from None


def read_prompt_file(path: Path) -> str:
    if text := open_text(path, limits.STUDY_FILE_BYTES).read().strip():
        return text
    raise unreadable(path, "The file is empty.")
