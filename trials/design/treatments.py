"""What is applied: treatments, the products mixed in them, and their rates."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from trials.errors import InputError

RATE_UNITS = (
    *("l/ha", "ml/ha", "kg/ha", "g/ha"),
    *("g ai/ha", "kg ai/ha"),
    *("% v/v", "% w/v", "ml/hl", "g/hl", "ml/l", "g/l"),
    *("ml/100 kg seed", "g/100 kg seed"),
)
CONTENT_UNITS = ("g/l", "g/kg", "% w/v", "% w/w")
MAX_COMPONENTS = 12
MAX_INGREDIENTS = 8
MAX_NAME = 200
MAX_AMOUNT = 1e9


@dataclass(frozen=True)
class Ingredient:
    """An active ingredient, and how much of it the product holds."""

    name: str
    content: float | None = None
    unit: str = "g/l"

    def __str__(self) -> str:
        return self.name if self.content is None else f"{self.name} {self.content:.10g} {self.unit}"


@dataclass(frozen=True)
class Dose:
    """A product at a rate. `timings` has the letter of each application that carries it.

    The doses of one treatment that share an application are a tank mixture. A rate of active
    ingredient counts all of the product's ingredients together.
    """

    product: str
    rate: float | None = None
    rate_unit: str = ""
    timings: str = "A"
    formulation: str = ""
    ingredients: tuple[Ingredient, ...] = ()

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        ingredients = tuple(Ingredient(**each) for each in given.get("ingredients", ()))
        return cls(**{**given, "ingredients": ingredients})

    @property
    def amount(self) -> str:
        return "" if self.rate is None else f"{self.rate:.10g} {self.rate_unit}"

    @property
    def contents(self) -> str:
        return ", ".join(filter(None, [" + ".join(map(str, self.ingredients)), self.formulation]))

    def __str__(self) -> str:
        parts = (self.product, self.contents and f"({self.contents})", self.amount)
        return f"{' '.join(filter(None, parts))} at {', '.join(self.timings)}"


@dataclass(frozen=True)
class TreatmentPlan:
    """`levels` has one level of each of two factors, or is empty."""

    name: str = ""
    is_control: bool = False
    is_reference: bool = False
    levels: tuple[str, ...] = ()
    products: tuple[Dose, ...] = ()

    @property
    def implied_name(self) -> str:
        doses = (tidy(f"{dose.product} {dose.amount}") for dose in self.products)
        return " × ".join(self.levels) or " + ".join(doses)

    @classmethod
    def of(cls, given: "str | Mapping[str, Any] | TreatmentPlan") -> "TreatmentPlan":
        if isinstance(given, TreatmentPlan):
            return given
        if isinstance(given, str):
            return cls(given)
        products = tuple(map(Dose.of, given.get("products", ())))
        return cls(**{**given, "levels": tuple(given.get("levels", ())), "products": products})


def checked_treatments(
    numbered: Mapping[int, TreatmentPlan],
    applications: Collection[str],
    other_units: Collection[str] = (),
) -> dict[int, TreatmentPlan]:
    """Tidied, and named from their levels or products where they have no name.

    `other_units` are let through though unknown, as those of an imported trial are.
    """
    checked: dict[int, TreatmentPlan] = {}
    seen = set()
    for number, treatment in numbered.items():
        try:
            checked[number] = _checked(treatment, applications, other_units)
        except InputError as error:
            raise InputError(f"Treatment {number} {error}") from None
        name = checked[number].name
        if name.casefold() in seen:
            raise InputError(f"Two treatments are called “{name}”. Add the rate to each name.")
        seen.add(name.casefold())
    return checked


def units_in(treatments: Iterable[TreatmentPlan]) -> set[str]:
    """Those of their rates, and of their ingredients' contents."""
    doses = [dose for treatment in treatments for dose in treatment.products]
    return {d.rate_unit for d in doses} | {i.unit for d in doses for i in d.ingredients}


def with_control(
    treatments: Mapping[int, TreatmentPlan], control: int | None
) -> dict[int, TreatmentPlan]:
    if control is not None and control not in treatments and treatments:
        span = f"from {min(treatments)} to {max(treatments)}"
        raise InputError(f"The control must be a treatment's number, {span}.")
    return {n: replace(each, is_control=n == control) for n, each in treatments.items()}


def crossed(
    first: Sequence[TreatmentPlan], second: Sequence[str], *, control_apart: bool = False
) -> list[TreatmentPlan]:
    """Each of `first` at each level of `second`. The control is its first combination."""
    treatments = []
    for treatment in first:
        if treatment.is_control and control_apart:
            treatments.append(treatment)
            continue
        treatments += [
            TreatmentPlan(is_control=treatment.is_control and not n, levels=(treatment.name, level))
            for n, level in enumerate(second)
        ]
    return treatments


def tidy(text: str) -> str:
    return " ".join(text.split())


def _checked(
    treatment: TreatmentPlan, applications: Collection[str], other_units: Collection[str]
) -> TreatmentPlan:
    if len(treatment.products) > MAX_COMPONENTS:
        raise InputError(f"has more than {MAX_COMPONENTS} products.")
    products = tuple(_checked_dose(dose, applications, other_units) for dose in treatment.products)
    levels = tuple(filter(None, map(tidy, treatment.levels)))
    if len(levels) not in (0, 2):
        raise InputError("needs a level of each of the two factors.")
    treatment = replace(treatment, levels=levels, products=products)
    name = tidy(treatment.name) or treatment.implied_name
    if not 1 <= len(name) <= MAX_NAME:
        raise InputError(f"needs a name of up to {MAX_NAME} characters.")
    if treatment.is_control and treatment.is_reference:
        raise InputError("cannot be both the untreated control and the reference.")
    return replace(treatment, name=name)


def _checked_dose(dose: Dose, applications: Collection[str], other_units: Collection[str]) -> Dose:
    product = tidy(dose.product)
    if not 1 <= len(product) <= MAX_NAME:
        raise InputError(f"has a product that needs a name of up to {MAX_NAME} characters.")
    timings = "".join(sorted(set(dose.timings.upper()) - set(" ,+")))
    if not timings:
        raise InputError(f"does not say at which application {product} is applied.")
    if unknown := [letter for letter in timings if letter not in applications]:
        raise InputError(f"has {product} at application {unknown[0]}, which is not in the plan.")
    if len(dose.ingredients) > MAX_INGREDIENTS:
        raise InputError(f"has more than {MAX_INGREDIENTS} active ingredients in {product}.")
    ingredients = tuple(
        Ingredient(
            tidy(each.name),
            each.content,
            _unit(each.content, each.unit, each.name, CONTENT_UNITS, other_units),
        )
        for each in dose.ingredients
    )
    if not all(each.name for each in ingredients):
        raise InputError(f"has an active ingredient with no name in {product}.")
    rate_unit = _unit(dose.rate, dose.rate_unit, product, RATE_UNITS, other_units)
    return Dose(product, dose.rate, rate_unit, timings, tidy(dose.formulation), ingredients)


def _unit(
    amount: float | None, unit: str, of: str, known: Sequence[str], other: Collection[str]
) -> str:
    if amount is None:
        return ""
    if not (math.isfinite(amount) and 0 < amount < MAX_AMOUNT):
        raise InputError(f"needs an amount above 0 and below {MAX_AMOUNT:,.0f} for {of}.")
    spellings = {"".join(each.split()): each for each in known}
    if spelled := spellings.get("".join(unit.lower().split())):
        return spelled
    if unit not in other:
        raise InputError(f"needs one of these units for {of}: {', '.join(known)}.")
    return unit
