"""The forms of a trial's plan, of a protocol, and of a trial's records."""

import re
from itertools import chain
from typing import Any

from django import forms
from django.db import models

from frontend.forms import DateField, Form, NumberField, TrialForm, reason_field
from trials.design.kinds import RANDOMISED, TWO_FACTORS
from trials.design.layout import MAX_SEED, MAX_TREATMENTS
from trials.design.outlook import USUAL_CV_PERCENT
from trials.design.treatments import TreatmentPlan, crossed, with_control
from trials.errors import InputError
from trials.models import Application, Conditions, Deviation, Trial
from trials.selectors.records import label_of

WITH_FACTORS = {"data-shown-when": f"design={','.join(TWO_FACTORS)}"}
NOT_LATIN = {"data-shown-when": f"design={','.join(key for key in RANDOMISED if key != 'latin')}"}
SIZES = ("plot_width_m", "plot_length_m", "spray_volume_l_ha", "overage_percent")
DESIGN = ("design", "blocks", "unit_kind", "columns", "cv_percent")
MAY_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3}|\.\d\d0)")


class Figure(NumberField):
    """1,000 l/ha must not become 1 on a spray sheet."""

    def to_python(self, value: Any) -> Any:
        number = super().to_python(value)
        if MAY_BE_THOUSANDS.fullmatch((value or "").strip()):
            message = f"Write {number * 1000:.0f} or {number:g}, whichever you mean."
            raise forms.ValidationError(message)
        return number


class Sectioned(Form):
    """Has the fields that `sections` names, under their headings.

    Those that it does not declare come from `model`.
    """

    page_template = "frontend/long_form.html"
    model: type[models.Model] = Trial
    sections: dict[str, tuple[str, ...]] = {}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        names = chain(*self.sections.values())
        self.fields = {name: self.fields.get(name) or _field(self.model, name) for name in names}

    def grouped(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(name, [self[each] for each in fields]) for name, fields in self.sections.items()]


def _field(model: type[models.Model], name: str) -> Any:
    field: Any = model._meta.get_field(name)
    options: dict[str, Any] = {"label": label_of(model, name)}
    if isinstance(field, models.FloatField):
        options["form_class"] = Figure
        if field.validators[0].limit_value < 0:  # type: ignore[attr-defined]
            # A phone's decimal keypad has no minus.
            options["widget"] = forms.TextInput
    elif isinstance(field, models.DateField):
        options["form_class"] = DateField
    elif isinstance(field, models.TimeField):
        options["widget"] = forms.TimeInput(attrs={"type": "time"}, format="%H:%M")
    elif isinstance(field, models.TextField):
        options["widget"] = forms.Textarea(attrs={"rows": 2})
    return field.formfield(**options)


class PlanFields(Sectioned, TrialForm):
    design = forms.ChoiceField(
        label="Kind of design",
        choices=[(key, kind.name) for key, kind in RANDOMISED.items()],
        required=False,
    )
    blocks = forms.IntegerField(
        label="Blocks or replicates",
        initial=4,
        required=False,
        widget=forms.NumberInput(attrs=NOT_LATIN),
    )
    unit_kind = forms.ChoiceField(label="Units", choices=Trial.UnitKind.choices, required=False)
    columns = forms.IntegerField(
        label="Units in each row",
        required=False,
        widget=forms.NumberInput(attrs=NOT_LATIN | {"placeholder": "One block"}),
    )
    cv_percent = NumberField(
        label="Expected CV (%)",
        initial=USUAL_CV_PERCENT,
        required=False,
        help_text="How much plots vary, from similar trials.",
    )
    first_factor = forms.CharField(
        required=False,
        max_length=50,
        help_text="In a split-plot, it goes on the whole plots.",
        widget=forms.TextInput(attrs=WITH_FACTORS | {"placeholder": "Such as Product"}),
    )
    second_factor = forms.CharField(
        required=False,
        max_length=50,
        widget=forms.TextInput(attrs=WITH_FACTORS | {"placeholder": "Such as Rate"}),
    )
    show_control = forms.BooleanField(
        label="Show raters which plots are untreated, to compare with", required=False
    )
    seed = forms.IntegerField(
        label="Seed of the randomisation",
        required=False,
        min_value=0,
        max_value=MAX_SEED,
        help_text="The same seed gives the same layout. Leave this empty for a new one.",
    )


class NewTrialForm(PlanFields):
    sections = {
        "": ("title", "crop", "treatments", "control", "application_date"),
        "Design": (
            "design",
            "first_factor",
            "second_factor",
            "levels",
            "control_apart",
            *DESIGN[1:],
        ),
        "Details, if you have them": ("site", "target", "objective", "time_zone", "seed"),
    }

    levels = forms.CharField(
        label="Levels of the second factor",
        required=False,
        help_text="One on each line. Each is combined with each line of the list above, and the "
        "control is its line at the first of these levels.",
        widget=forms.Textarea(attrs=WITH_FACTORS | {"rows": 3}),
    )
    control_apart = forms.BooleanField(
        label="The untreated stands alone, and is not combined",
        required=False,
        widget=forms.CheckboxInput(attrs={"data-shown-when": "design=factorial"}),
    )


def new_trial_from(values: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `create_trial`, without what the form was not showing."""
    given = {k: v for k, v in values.items() if v not in ("", None) or k == "control"}
    factors = [given.pop(name, "") for name in ("first_factor", "second_factor")]
    levels = list(filter(str.strip, given.pop("levels", "").splitlines()))
    apart, design = given.pop("control_apart"), given.get("design")
    given.pop("cv_percent", None)
    if design == "latin":
        given.pop("columns", None)
    if design in TWO_FACTORS:
        if len(levels) < 2 or len(levels) * len(given["treatments"]) > MAX_TREATMENTS:
            raise InputError(
                f"Give the second factor two levels or more, for up to {MAX_TREATMENTS} treatments."
            )
        lines = dict(enumerate(map(TreatmentPlan, given["treatments"]), 1))
        first = list(with_control(lines, given.pop("control")).values())
        given["treatments"] = crossed(first, levels, control_apart=apart and design == "factorial")
        given["factors"] = factors
    return given


class EditTrialForm(PlanFields):
    sections = {
        "": ("title", "crop", "treatments", "control", "application_date"),
        "Plots and spraying": ("unit_kind", *SIZES, "show_control"),
        "Details": ("site", "target", "objective", "time_zone", "reason"),
    }

    reason = reason_field()


class ProtocolForm(PlanFields):
    """Only drawn. Its page's script sends it to the API with the lists."""

    sections = {
        "": ("title", "crop", "target", "objective"),
        "Design": ("design", "first_factor", "second_factor", *DESIGN[1:]),
        "Plots and spraying": (*SIZES, "show_control"),
        "Who may see it": ("shared_with",),
    }

    shared_with = forms.CharField(
        required=False,
        help_text="User names, with commas between them. They can use and change the protocol. "
        "Anyone who rates or reviews one of its trials blind is kept out all the same.",
    )


class ProtocolTrialForm(PlanFields):
    sections = {"": ("title", "site", "application_date", "time_zone", "seed")}

    title = forms.CharField(max_length=200, help_text="Raters see it, so name no product in it.")


class ConditionsForm(Sectioned):
    model = Conditions
    sections = Conditions.SECTIONS | {"": ("reason",)}

    reason = forms.CharField(
        label="Reason for the change",
        max_length=500,
        required=False,
        help_text="Needed to change what is on record, but not to fill a gap.",
    )


class NewApplicationForm(Sectioned):
    model = Application
    sections = {"": ("date", "timing")}


class ApplicationForm(ConditionsForm):
    model = Application  # type: ignore[assignment]
    sections = Application.SECTIONS | {"": ("reason",)}


class NewDeviationForm(Sectioned):
    model = Deviation
    sections = {"": ("kind", "date", "description", "cause", "impact")}


class DeviationForm(ConditionsForm):
    model = Deviation  # type: ignore[assignment]
    sections = {"": (*NewDeviationForm.sections[""], "reason")}
