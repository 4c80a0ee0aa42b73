"""The shapes of a plan, which trials and protocols share."""

from dataclasses import fields
from typing import Any

from rest_framework import serializers

from frontend.api.assessments import NewAssessment
from frontend.api.base import Shape, optional_number, text
from trials.design.kinds import RANDOMISED
from trials.design.layout import MAX_TREATMENTS
from trials.design.plan import LETTERS, MAX_ASSESSMENTS
from trials.design.treatments import CONTENT_UNITS, MAX_COMPONENTS, MAX_INGREDIENTS, RATE_UNITS
from trials.models import Trial
from trials.models.scores import MAX_SUBSAMPLES
from trials.variables import COMMON, Scale


def many(child: serializers.Field[Any, Any, Any, Any], at_most: int, required: bool = False) -> Any:
    """A list that is refused for its length before any of its items is read."""

    class Bounded(serializers.ListField):
        def to_internal_value(self, data: Any) -> Any:
            if isinstance(data, list) and len(data) > at_most:
                self.fail("max_length", max_length=at_most)
            return super().to_internal_value(data)

    return Bounded(child=child, max_length=at_most, required=required)


def flag(help_text: str | None = None) -> serializers.BooleanField:
    return serializers.BooleanField(required=False, help_text=help_text)


def two_names() -> Any:
    return many(serializers.CharField(max_length=95, allow_blank=True), 2)


class ActiveIngredient(Shape):
    name = serializers.CharField(max_length=200)
    content = optional_number()
    unit = serializers.CharField(
        max_length=30, required=False, allow_blank=True, help_text=", ".join(CONTENT_UNITS)
    )


class ProductDose(Shape):
    product = serializers.CharField(max_length=200, allow_blank=True)
    rate = optional_number()
    rate_unit = serializers.CharField(
        max_length=30, required=False, allow_blank=True, help_text=", ".join(RATE_UNITS)
    )
    timings = serializers.CharField(
        max_length=100,
        required=False,
        allow_blank=True,
        help_text="The letters of its applications, such as AB. A by default.",
    )
    formulation = text(50)
    ingredients = many(ActiveIngredient(), MAX_INGREDIENTS)


class PlannedTreatment(Shape):
    name = text(200)
    is_control = flag()
    is_reference = flag()
    levels = two_names()
    products = many(ProductDose(), MAX_COMPONENTS)


class NameOrTreatment(PlannedTreatment):
    """A treatment, or just its name as a string."""

    def run_validation(self, data: Any = None) -> Any:
        if isinstance(data, dict):
            return super().run_validation(data)
        return serializers.CharField(max_length=200).run_validation(data)


class PlannedApplication(Shape):
    days_after_first = serializers.IntegerField(required=False)
    timing = text(200)


class OwnScale(Shape):
    """As in a new assessment."""

    def get_fields(self) -> Any:
        known = NewAssessment().get_fields()
        return {field.name: known[field.name] for field in fields(Scale)}


class PlannedAssessment(Shape):
    variable = serializers.ChoiceField([*COMMON, "other"])
    days_after = many(serializers.IntegerField(), MAX_ASSESSMENTS, required=True)
    application = serializers.CharField(max_length=1, required=False)
    subsamples = serializers.IntegerField(required=False, min_value=1, max_value=MAX_SUBSAMPLES)
    method = serializers.ChoiceField(["visual", "measured"], required=False)
    target = text(100)
    part = text(50)
    scale = OwnScale(required=False)


class Described(Shape):
    title = serializers.CharField(max_length=200)
    crop = serializers.CharField(max_length=50, help_text="An EPPO code.")
    target = text(50)
    objective = text(4000)
    unit_kind = serializers.ChoiceField(Trial.UnitKind.choices, required=False)
    plot_width_m = optional_number()
    plot_length_m = optional_number()
    spray_volume_l_ha = optional_number()
    overage_percent = optional_number()
    show_control = flag("Raters are told which plots are the untreated control.")


class Planned(Described):
    treatments = many(NameOrTreatment(), MAX_TREATMENTS, required=True)
    design = serializers.ChoiceField(list(RANDOMISED), required=False)
    factors = two_names()
    blocks = serializers.IntegerField(required=False, help_text="Or replicates; 4 by default.")
    columns = serializers.IntegerField(
        required=False, allow_null=True, help_text="Plots in each row; one block by default."
    )
    applications = many(PlannedApplication(), len(LETTERS))
    assessments = many(PlannedAssessment(), MAX_ASSESSMENTS)
