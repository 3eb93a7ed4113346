"""What things cost with Prolific's fees, and the cap on a study's spending."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import inf

from django.db.models import Sum

from annotation.errors import BystanderError
from annotation.models import Study
from surveys.models import BonusBatch, Listing
from surveys.prolific.client import Client
from surveys.prolific.money import money, pence
from surveys.prolific.shapes import Balance, Cost


def cost_of(client: Client, reward: int, places: int) -> int:
    if not places:
        return 0
    body = {"reward": reward, "total_available_places": places}
    return client.post("/study-cost-calculator/", body, Cost).total_cost


def listing_cost(client: Client, study: Study, reward: int, places: int) -> int:
    """With every paid screen-out taken."""
    recruitment, cost = study.spec.recruitment, cost_of(client, reward, places)
    if recruitment.screen_out_reward and recruitment.screen_out_places:
        cost += cost_of(client, pence(recruitment.screen_out_reward), recruitment.screen_out_places)
    return cost


@dataclass(frozen=True)
class Budget:
    study: Study
    on_places: int
    on_bonuses: int
    cap: int | None

    @property
    def committed(self) -> int:
        return self.on_places + self.on_bonuses

    def with_latest_bonuses(self) -> "Budget":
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


def read_budget(client: Client, study: Study, listings: Iterable[Listing], cap: int | None) -> Budget:
    """Every published place counts, filled or not, and every bonus that may have been paid."""
    places = sum(listing_cost(client, study, one.reward, one.places) for one in listings if not one.is_draft)
    if cap is None and study.spec.recruitment.spending_cap:
        cap = pence(study.spec.recruitment.spending_cap)
    return Budget(study, places, spent_on_bonuses(study), cap)


def budget_now(client: Client, study: Study, cap: int | None) -> Budget:
    """For the moment of spending. A plan can wait long for its yes, while other plans are carried out."""
    return read_budget(client, study, study.listings.all(), cap)


def spent_on_bonuses(study: Study) -> int:
    batches = study.bonus_batches.exclude(state=BonusBatch.State.NOT_PAID)
    return int(batches.aggregate(sum=Sum("total", default=0))["sum"])


def wallet_warnings(client: Client, study: Study, cost: int) -> list[str]:
    """Prolific reads every sum in the workspace's currency, whatever the study file says."""
    recruitment = study.spec.recruitment
    if not recruitment.workspace:
        return [f"Sums are shown in {recruitment.currency}. Prolific charges in your workspace's currency."]
    balance = client.get(f"/workspaces/{recruitment.workspace}/balance/", Balance)
    if balance.currency_code != recruitment.currency:
        raise BystanderError(f"The study's currency is {recruitment.currency}, but its workspace pays in another.")
    available = int(balance.available_balance)
    return [f"The workspace has only {money(study, available)}. Add money on Prolific."] if available < cost else []
