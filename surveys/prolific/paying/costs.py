"""What things cost with Prolific's fees, and the cap on a study's spending."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil, inf

from django.db.models import Sum

from annotation.errors import BystanderError
from annotation.models import Study
from surveys.models import BonusBatch, Listing
from surveys.prolific.api_replies import Amount, Balance, Cost, CostParts, StudyCost
from surveys.prolific.client import Client
from surveys.prolific.paying.amounts import money, pence
from surveys.prolific.paying.workspaces import other_workspace, other_workspace_text


def cost_of(client: Client, reward: int, places: int) -> int:
    """What the places cost at the account's rates, which are all that there is to go by until there is a draft."""
    if not places:
        return 0
    body = {"reward": reward, "total_available_places": places}
    return client.post("/study-cost-calculator/", body, Cost).total_cost


def listing_cost(client: Client, study: Study, reward: int, places: int) -> int:
    """An estimate for a draft that is yet to be made, with every paid screen-out taken."""
    recruitment = study.spec.recruitment
    cost = cost_of(client, reward, places)
    if recruitment.screen_out_reward and recruitment.screen_out_places:
        cost += cost_of(client, pence(recruitment.screen_out_reward), recruitment.screen_out_places)
    return cost


def markup_of(client: Client, listing: Listing) -> Fraction:
    """What each penny of reward costs with fees and tax, at the listing's own rates."""
    projected = client.get(f"/studies/{listing.prolific_id}/cost/?is_projected=true", StudyCost).rewards or CostParts()
    rewards, fees, tax = amount_in(projected.rewards), amount_in(projected.fees), amount_in(projected.tax)
    if rewards:
        return Fraction(rewards + fees + tax, rewards)
    places = max(listing.places, 1)  # Prolific may leave any of these figures out
    return Fraction(cost_of(client, listing.reward, places), max(listing.reward * places, 1))


def amount_in(part: Amount | None) -> int:
    return part.amount if part and part.amount else 0


def with_fees(client: Client, listing: Listing, rewards: int) -> int:
    return ceil(rewards * markup_of(client, listing))


def full_cost(client: Client, listing: Listing) -> int:
    """What the listing costs with every place filled, and every paid screen-out taken."""
    rewards = listing.reward * listing.places + listing.screen_out_reward * listing.screen_out_places
    return with_fees(client, listing, rewards)


@dataclass(frozen=True)
class SpendingBudget:
    """What a study has committed on Prolific, and its cap, in pence."""

    study: Study
    on_places: int
    on_bonuses: int
    cap: int | None

    @property
    def committed(self) -> int:
        return self.on_places + self.on_bonuses

    def with_latest_bonuses(self) -> "SpendingBudget":
        return replace(self, on_bonuses=spent_on_bonuses(self.study))

    @property
    def room(self) -> float:
        return inf if self.cap is None else self.cap - self.committed

    def check(self, cost: int) -> None:
        if self.cap is not None and cost > self.room:
            raise BystanderError(
                f"This costs {money(self.study, cost)}, and {money(self.study, self.committed)} is committed already. "
                f"That passes the spending cap of {money(self.study, self.cap)}. Give a higher cap to go on."
            )

    @property
    def facts(self) -> dict[str, str]:
        cap = "none" if self.cap is None else money(self.study, self.cap)
        return {"Committed so far": money(self.study, self.committed), "Spending cap": cap}


def read_budget(client: Client, study: Study, listings: Iterable[Listing], cap: int | None) -> SpendingBudget:
    """Counts every published place, filled or not, and every bonus that may have been paid."""
    places = sum(full_cost(client, listing) for listing in listings if not listing.is_draft)
    if cap is None and study.spec.recruitment.spending_cap:
        cap = pence(study.spec.recruitment.spending_cap)
    return SpendingBudget(study, places, spent_on_bonuses(study), cap)


def budget_now(client: Client, study: Study, cap: int | None) -> SpendingBudget:
    """Reads the budget again at the moment of spending. Other plans may have been carried out while one waited."""
    return read_budget(client, study, study.listings.all(), cap)


def spent_on_bonuses(study: Study) -> int:
    batches = study.bonus_batches.exclude(state=BonusBatch.State.NOT_PAID)
    return int(batches.aggregate(sum=Sum("total", default=0))["sum"])


def wallet_warnings(client: Client, study: Study, cost: int, listing: Listing | None = None) -> list[str]:
    """Warns about the workspace that pays. Prolific reads every sum in its currency, whatever the study file says."""
    recruitment = study.spec.recruitment
    warnings = []
    if not recruitment.workspace:
        return [f"Sums are shown in {recruitment.currency}. Prolific charges in your workspace's currency."]
    other = other_workspace(client, study, listing.project) if listing else ""
    if other:
        warnings.append(other_workspace_text(study, other))
    balance = client.get(f"/workspaces/{other or recruitment.workspace}/balance/", Balance)
    if balance.currency_code not in (None, recruitment.currency):
        raise BystanderError(f"The study's currency is {recruitment.currency}, but its workspace pays in another.")
    if balance.available_balance is not None and balance.available_balance < cost:
        warnings.append(
            f"The workspace has only {money(study, int(balance.available_balance))}. Add money on Prolific."
        )
    return warnings
