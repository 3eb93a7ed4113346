"""Sets a workload's budget, prices and limits. `budget.py` and `engine/rate_limits.py` enforce them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from django.db.models import F, Sum

from annotation.errors import BystanderError
from annotation.message_rewording import flag_for
from runs.costs.prices import PRICES_FILE, Price, known_price
from runs.models import Ledger
from runs.providers.base import ModelSettings

MOST_BUDGET = 1e9
LONGEST_TIMEOUT = 24 * 3_600


@dataclass(frozen=True)
class Allowance:
    """What a workload may spend, and how fast.

    What is left out stays as it was, so that resuming never lifts a limit by accident.
    """

    budget: float | None = None
    requests_per_minute: int | None = None
    tokens_per_minute: int | None = None
    prices: Mapping[str, Price] = field(default_factory=dict)  # by PROVIDER:NAME
    timeout: float | None = None
    price_options: Mapping[str, str] = field(default_factory=dict)  # what gives a model's price, if not `price`

    @property
    def note(self) -> str:
        """Words on the budget, to end the log's entry for a resume."""
        return "" if self.budget is None else f" with a budget of ${self.budget:g}"


def prices_for(ledger: Ledger, allowance: Allowance, models: Iterable[ModelSettings]) -> dict[str, Price]:
    """Each model's price: as given, as stored, or as known. Under a budget, a model without one is refused."""
    prices = {}
    for model in models:
        price = allowance.prices.get(str(model)) or ledger.prices.get(str(model)) or known_price(model)
        if price:
            prices[str(model)] = Price(*price)
        elif allowance.budget is not None or ledger.budget is not None:
            flag = flag_for(allowance.price_options.get(str(model), "price"))
            raise BystanderError(
                f"A budget needs the price of {model}, which is not known. Give its price per million input and output "
                f"tokens, such as {flag} 1.75,14, or list it in {PRICES_FILE} in the data folder."
            )
    return prices


def allow(ledger: Ledger, allowance: Allowance, models: Iterable[ModelSettings]) -> Ledger:
    """Writes an allowance to a ledger, which must be new or held by `claims.lock`, and saves it.

    `models` are all that the workload will call.
    """
    prices = prices_for(ledger, allowance, models)
    for name in ("budget", "requests_per_minute", "tokens_per_minute", "timeout"):
        limit = getattr(allowance, name)
        if limit is not None:
            setattr(ledger, name, limit)
    changed = {model: price for model, price in prices.items() if list(price) != ledger.prices.get(model)}
    ledger.prices |= {model: list(price) for model, price in changed.items()}
    if ledger.pk and changed:
        reprice(ledger, changed)
    ledger.save()
    return ledger


def reprice(ledger: Ledger, prices: Mapping[str, Price]) -> None:
    """Costs the calls already made again, since a price that comes late, or is corrected, counts for them too."""
    for model, price in prices.items():
        cost = (F("input_tokens") * float(price.input) + F("output_tokens") * float(price.output)) / 1e6
        ledger.attempts.filter(model=model, input_tokens__isnull=False).update(cost=cost)
    ledger.spent = ledger.attempts.aggregate(spent=Sum("cost"))["spent"] or 0
