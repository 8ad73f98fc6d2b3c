"""Formatting amounts as the page formats its own price."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Self

_PRICE = re.compile(r"(\D{0,5}?)(\d(?:[\d.,'’\s]*\d)?)(\D{0,7})")


@dataclass(frozen=True)
class MoneyFormat:
    amount: Decimal  # the labelled price
    prefix: str
    suffix: str
    decimal_mark: str  # empty if the page shows no cents
    group_separator: str

    @classmethod
    def from_price(cls, text: str, amount: Decimal, currency: str) -> Self | None:
        if not (match := _PRICE.fullmatch(text)) or amount <= 0:
            return None
        prefix, number, suffix = match.groups()
        if not (prefix + suffix).strip(" ,.-–*"):
            prefix, suffix = "", f" {currency}".rstrip()
        whole, mark = number, ""
        if re.sub(r"\D", "", number) != str(int(amount)):
            if not (cents := re.fullmatch(r"(.*\d)\s?([.,]?)\s?\d\d", number)):
                return None
            whole, mark = cents[1], cents[2] or ("." if prefix else ",")
        separator = re.search(r"\D", whole)
        default = {".": ",", ",": "."}.get(mark, "")
        return cls(amount, prefix, suffix, mark, separator[0] if separator else default)

    def scale_amount(self, factor: float) -> Decimal:
        """Multiply the price by `factor`; the result never equals the price."""
        step = Decimal("0.01" if self.decimal_mark else 1)
        amount = (self.amount * Decimal(factor)).quantize(step)
        if amount > 10 and int(factor * 1000) % 3:  # most prices end alike
            unit = 100 if self.amount > 2000 and amount > 1000 else 1
            ending = (amount // unit * unit + self.amount % unit).quantize(step)
            amount = ending if ending != self.amount else amount
        amount = max(amount, step)
        return amount + step if amount == self.amount else amount

    def split_amount(self, amount: Decimal) -> tuple[str, str]:
        whole, cents = f"{amount:,.2f}".split(".")
        return whole.replace(",", self.group_separator), cents

    def format_amount(self, amount: Decimal) -> str:
        whole, cents = self.split_amount(amount)
        fraction = self.decimal_mark and self.decimal_mark + cents
        return f"{self.prefix}{whole}{fraction}{self.suffix}"
