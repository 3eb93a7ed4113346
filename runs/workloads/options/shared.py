"""The options that runs and scenes both have. Each kind names those that it takes, and places them in its form."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from annotation.questions.spelling import storable
from runs.costs.budget_settings import LONGEST_TIMEOUT, MOST_BUDGET, Allowance
from runs.costs.prices import read_price
from runs.engine.work_loop import MAX_CONCURRENCY
from runs.providers.base import DEFAULT_TIMEOUT, ModelSettings
from runs.workloads.options.declaring import Flag, FormField, HelpGroup, WorkloadOptions

# Kinds of value
Line = Annotated[str, Field(max_length=500), AfterValidator(storable)]
Count = Annotated[int, Field(ge=1, le=2_000_000_000)]
PricePair = Annotated[tuple[float, float], BeforeValidator(read_price)]
Dollars = Annotated[float, Field(ge=0, le=MOST_BUDGET)]
Seconds = Annotated[float, Field(gt=0, le=LONGEST_TIMEOUT, description="The most seconds that one call may take.")]

# A model's server and price. A workload with several models has these once for each role.
BaseUrl = Annotated[
    Line,
    Flag("URL", "a server that speaks the provider's protocol"),
    FormField("Server address", "Empty for the maker’s own."),
]
KeyVariable = Annotated[
    Line,
    Flag("NAME", "the environment variable that holds that server's key"),
    FormField("Key variable", "Its name, never the key. Empty for the maker’s usual one, or for no key."),
]
ModelPrice = Annotated[
    PricePair | None,
    Flag("IN,OUT", "US dollars per million input and output tokens"),
    HelpGroup.LIMITS,
    FormField("Price", "Dollars per million input and output tokens, such as 1.75,14. Empty for the listed one."),
]
JudgeBaseUrl = Annotated[BaseUrl, FormField("Judge’s server")]
JudgeKeyVariable = Annotated[KeyVariable, FormField("Judge’s key variable")]
JudgePrice = Annotated[ModelPrice, FormField("Judge’s price")]

# How a model is asked
Temperature = Annotated[float, Field(ge=0, le=2), Flag("T", "from 0 to 2 (default: 1)"), FormField("Temperature")]
Reasoning = Annotated[
    Line,
    Flag("LEVEL", "such as none, low or high; anthropic and google also take tokens"),
    FormField("Reasoning", "Such as none, low or high."),
]
TokenLimit = Annotated[
    Annotated[int, Field(ge=1, le=1_000_000)] | None,
    Flag("N", "the longest reply, reasoning included"),
    FormField("Token limit", "Per reply, reasoning included."),
]
SchemaInPrompt = Annotated[
    bool, Flag(help="for a server that mishandles JSON Schema"), FormField("Put the schema in the prompt")
]

# Which run it is
Label = Annotated[
    Line,
    Flag("TEXT", "the run's name in results (default: the model)"),
    FormField("Label", "The run’s name in results."),
]
Fresh = Annotated[
    bool,
    Flag(help="make a new run, though one with these settings exists"),
    FormField("Make a new run, even if one has these settings"),
]

# Limits on money and pace
Budget = Annotated[
    Dollars | None,
    Flag("DOLLARS", "the most that the whole run may cost"),
    HelpGroup.LIMITS,
    FormField("Budget", "In US dollars, for the whole run."),
]
Concurrency = Annotated[
    Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)] | None,
    Flag("C", "calls in flight at once"),
    HelpGroup.LIMITS,
    FormField("Calls in flight"),
]
RequestsPerMinute = Annotated[
    Count | None, Flag("N", alias="--rpm"), HelpGroup.LIMITS, FormField("Requests per minute")
]
TokensPerMinute = Annotated[Count | None, Flag("N", alias="--tpm"), HelpGroup.LIMITS, FormField("Tokens per minute")]
Timeout = Annotated[
    Seconds | None,
    Flag("SECONDS", f"the longest that one call may take (default: {DEFAULT_TIMEOUT})"),
    HelpGroup.LIMITS,
    FormField(
        "Seconds per call",
        f"The longest that one call may take. Empty for {DEFAULT_TIMEOUT}, or for what a resumed run has.",
    ),
]


class ResumeOptions(WorkloadOptions):
    """The limits that a resume can change. Each is a field of `Allowance`."""

    budget: Annotated[
        Budget,
        Field(description="A new one, in US dollars."),
        Flag(help="a new one, for the whole run", checks_range=True),
    ] = None
    timeout: Annotated[
        Timeout,
        Field(ge=1, description="A new one, in seconds for each call."),
        Flag(help="a new one, for each call", checks_range=True),
    ] = None


def allowance_of(options: WorkloadOptions, models: Mapping[str, ModelSettings | None]) -> Allowance:
    """The limits and prices that the options set. `models` are keyed by the option that gives each one's price."""
    prices, price_options = {}, {}
    for option, model in models.items():
        if model is None:
            continue
        price_options[str(model)] = option
        if price := getattr(options, option):
            prices[str(model)] = read_price(price)
    limits = options.model_dump(include={"budget", "requests_per_minute", "tokens_per_minute", "timeout"})
    return Allowance(prices=prices, price_options=price_options, **limits)
