"""The form of a new assessment, which can also define its variable."""

from typing import Any

from django import forms

from frontend.forms import DayForm, NumberField
from trials import eppo
from trials.models import Assessment, Trial
from trials.variables import COMMON, Kind, values_and_labels

# Each with the fields that it shows.
SCALES = {
    "number": ("Any number", "unit minimum maximum"),
    "steps": ("Steps, such as 0, 5, 10…", "unit minimum maximum step"),
    "listed": ("Listed values or classes", "unit choices"),
    "count": ("A count", "unit maximum"),
    "category": ("Categories with no order", "choices"),
    "date": ("A date", ""),
    "text": ("Text", ""),
}
OF_A_SCALE = ("unit", "minimum", "maximum", "step", "choices")
OF_A_VARIABLE = ("name", "scale", *OF_A_SCALE, "code", "description")


class AssessmentForm(DayForm):
    field_order = ["variable", *OF_A_VARIABLE]
    suggestions = {"code": eppo.suggestions("variable"), "target": eppo.suggestions(*eppo.TARGETS)}

    variable = forms.ChoiceField()
    name = forms.CharField(max_length=200, required=False)
    scale = forms.ChoiceField(choices=[(k, label) for k, (label, _) in SCALES.items()])
    unit = forms.CharField(max_length=30, required=False)
    minimum = NumberField(label="Lowest value", required=False)
    maximum = NumberField(label="Highest value", required=False)
    step = NumberField(required=False)
    choices = forms.CharField(
        required=False,
        max_length=25_000,
        widget=forms.Textarea(attrs={"rows": 5}),
        help_text="One on each line. A class has a number and a name, as in “1 = Healthy”.",
    )
    code = forms.CharField(label="EPPO or ARM code", max_length=10, required=False)
    description = forms.CharField(label="Instructions for raters", max_length=1000, required=False)
    subsamples = forms.IntegerField(
        initial=1, help_text="Several are averaged before the analysis."
    )
    method = forms.ChoiceField(
        choices=[("visual", "Visual: judged by eye"), ("measured", "Measured or counted")]
    )
    application = forms.ChoiceField(label="Count DAA from application")
    target = forms.CharField(
        label="Pest or weed rated",
        max_length=100,
        required=False,
        help_text="Optional. It tells apart assessments of one variable on one day.",
    )
    part = forms.CharField(
        label="Part rated", max_length=50, required=False, help_text="Optional, such as leaf."
    )
    timing = forms.CharField(
        label="Timing code",
        max_length=50,
        required=False,
        help_text="Optional. Your protocol's name for this visit, such as A1.",
    )

    def __init__(self, *args: Any, initial: dict[str, Any], **kwargs: Any) -> None:
        """`initial["trial"]` gives the choices."""
        super().__init__(*args, initial=initial, **kwargs)
        trial: Trial = initial["trial"]
        rated = trial.assessments.exclude(method=Assessment.Method.DIGITAL).values("variable")
        own = [v for v in trial.variables.filter(pk__in=rated) if v.scale not in COMMON.values()]
        fields: dict[str, Any] = self.fields
        fields["variable"].choices = [
            *((key, f"{scale.name} ({scale.unit})") for key, scale in COMMON.items()),
            *((variable.pk, str(variable)) for variable in own),
            ("other", "Something else…"),
        ]
        applications = [(a.name, f"{a.name}, {a.date}") for a in trial.applications.all()]
        fields["application"].choices = [("", "The last one by that day"), *applications]
        if len(applications) < 2:
            del fields["application"]
        for name in fields.keys() & {"scale", "method", "application"}:
            fields[name].required = False
        if trial.unit_kind == Trial.UnitKind.POT:
            fields["variable"].initial = "phytotoxicity"
        fields["subsamples"].label = f"Scores per {trial.unit_kind}"
        for name in self.suggestions:
            fields[name].widget.attrs |= {"list": name, "autocomplete": "off"}
        for name in OF_A_VARIABLE:
            scales = ",".join(k for k, (_, shown) in SCALES.items() if name in shown.split())
            when = "variable=other" + (f" scale={scales}" if scales else "")
            fields[name].widget.attrs["data-shown-when"] = when


def assessment_from(values: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `add_assessment`, without what the form was not showing."""
    given = {name: value for name, value in values.items() if value not in ("", None)}
    variable, scale = given["variable"], given.pop("scale", "number")
    if variable != "other":
        given["variable"] = int(variable) if variable.isdecimal() else variable
        return {name: value for name, value in given.items() if name not in OF_A_VARIABLE}
    for name in set(OF_A_SCALE).difference(SCALES[scale][1].split()):
        given.pop(name, None)
    lines = [line.strip() for line in given.pop("choices", "").splitlines() if line.strip()]
    match scale:
        case "steps":
            return {"step": 0} | given
        case "listed":
            numbers, labels = values_and_labels(lines)
            return given | {"values": numbers, "labels": labels}
        case "count":
            return given | {"minimum": 0, "whole": True}
        case Kind.CATEGORY | Kind.DATE | Kind.TEXT:
            return given | {"kind": scale, "labels": tuple(lines)}
    return given
