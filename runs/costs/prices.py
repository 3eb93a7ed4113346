"""What tokens cost. Prices are data: a flag, then the user's file, then the list in the package genai-prices."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from django.conf import settings
from django.utils import timezone

from annotation.errors import BystanderError, Fault, FaultyFileError, quote
from annotation.files.yaml.reading import YamlFile
from annotation.questions.spelling import as_number
from runs.providers import LOCAL, PROVIDERS, is_at_maker
from runs.providers.base import ModelSettings

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

PRICES_FILE = "prices.yaml"
HIGHEST_PRICE = 1e9


class Price(NamedTuple):
    """US dollars per million tokens."""

    input: float
    output: float

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


def read_price(given: Any) -> Price:
    """Reads a price from `1.75,14`, `[1.75, 14]` or `{input: 1.75, output: 14}`."""
    if isinstance(given, dict):
        given = [given.get(name) for name in Price._fields] if len(given) == len(Price._fields) else []
    parts = given if isinstance(given, list | tuple) else str(given).split(",")
    match [as_number(str(part).strip().removeprefix("$")) for part in parts]:
        case [float(first), float(second)] if 0 <= first <= HIGHEST_PRICE and 0 <= second <= HIGHEST_PRICE:
            return Price(first, second)
    raise ValueError("must be two prices, in US dollars per million input and output tokens, such as 1.75,14")


def known_price(model: ModelSettings) -> Price | None:
    if model.provider == LOCAL:
        return Price(0, 0)
    return prices_in(settings.DATA_DIR / PRICES_FILE).get(str(model)) or list_price(model)


def list_price(model: ModelSettings) -> Price | None:
    """The maker's price today, at the rate for a prompt of ordinary length."""
    listing = listing_of(model)
    if not listing:
        return None
    prices = listing.get_prices(timezone.now())
    rates: list[Any] = [getattr(rate, "base", rate) for rate in (prices.input_mtok, prices.output_mtok)]
    return None if None in rates else Price(*map(float, rates))  # with no rate, a budget would never run out


def listing_of(model: ModelSettings) -> "ModelInfo | None":
    """Looks a model up in the data installed with genai-prices. A listing holds only at the maker's address."""
    if not is_at_maker(model):
        return None
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, listing = get_snapshot().find_provider_model(model.name.removeprefix("models/"), None, model.provider, None)
    except LookupError:
        return None
    return listing


def check_shared_price(flag: str, models: Collection[ModelSettings]) -> None:
    """Refuses one price for several models, if any is a maker's: it would let the dearer one pass its budget."""
    names = {str(model) for model in models}
    if len(names) > 1 and any(map(is_at_maker, models)):
        raise BystanderError(
            f"{flag} would give several models one price. List each in {PRICES_FILE} in the data folder."
        )


def prices_in(path: Path) -> dict[str, Price]:
    if not path.exists():
        return {}
    file = YamlFile(path)
    prices = {}
    for model, given in file.data.items():
        try:
            prices[listed_model(model)] = read_price(given)
        except ValueError as problem:
            file.faults.append(Fault(str(path), file.line_of((model,)), f"{quote(model)} {problem}."))
    if file.faults:
        raise FaultyFileError(*file.faults)
    return prices


def listed_model(key: str) -> str:
    """Reads a key of the prices file. A bad one is refused, or the list price would silently stay in force."""
    provider, _, name = (part.strip() for part in key.partition(":"))
    if provider.lower() not in PROVIDERS or not name:
        raise ValueError(f"is not PROVIDER:NAME with one of the providers {', '.join(PROVIDERS)}")
    return f"{provider.lower()}:{name}"


def dollars(amount: float) -> str:
    if 0 < amount < 0.00005:
        return "under $0.0001"
    return f"${amount:,.2f}" if amount >= 0.1 or amount == 0 else f"${amount:.4f}"
