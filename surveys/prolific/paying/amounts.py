"""Sums are whole pence or cents everywhere but in what people type and read."""

import re
from decimal import Decimal

from annotation.errors import BystanderError, quote
from annotation.models import Study
from surveys.fieldwork.pace import CURRENCY_SIGNS


def pence(amount: Decimal) -> int:
    return int(amount * 100)


def read_pence(text: str) -> int:
    """Reads a sum that was typed in pounds or dollars. A comma is refused, as 1,500 may be either of two sums."""
    if not re.fullmatch(r"\d{1,7}(\.\d{1,2})?|\.\d{1,2}", text.strip(), re.ASCII) or not Decimal(text):
        raise BystanderError(f"{quote(text)} is not a sum of money. Give pounds or dollars above zero, such as 1.50.")
    return pence(Decimal(text))


def bare_sum(amount: int) -> str:
    """Writes pence as pounds, with no sign. In Prolific's list of bonuses, 30 would mean thirty pounds."""
    return f"{Decimal(amount) / 100:.2f}"


def money(study: Study, amount: int) -> str:
    return f"{CURRENCY_SIGNS[study.spec.recruitment.currency]}{Decimal(amount) / 100:,.2f}"
