"""The forms of correcting, excluding, signing and reading the audit trail."""

from typing import Any

from django import forms

from frontend.forms import DateField, Form, NumberField
from frontend.widgets import ManyOptions
from trials.models import Signature, Trial
from trials.selectors.audit_words import noun_of
from trials.variables import MAX_TEXT, Kind


class ReasonForm(Form):
    reason = forms.CharField(
        max_length=500, help_text="It goes into the report and the audit trail."
    )


class CorrectionForm(ReasonForm):
    value = NumberField(label="New score", required=False)
    text = forms.CharField(label="New score", max_length=MAX_TEXT, required=False)
    missing_reason = forms.CharField(
        label="Or why there is none", max_length=MAX_TEXT, required=False
    )
    field_order = ["value", "text", "missing_reason", "reason"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        del self.fields["text" if self.initial["kind"] == Kind.NUMBER else "value"]


class ExclusionForm(ReasonForm):
    plot = forms.ChoiceField(widget=ManyOptions)
    assessment = forms.TypedChoiceField(
        label="Leave it out of", coerce=int, empty_value=None, required=False
    )
    field_order = ["plot", "assessment", "reason"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        trial: Trial = self.initial["trial"]
        fields: Any = self.fields
        labels = trial.units.values_list("label", flat=True)
        fields["plot"].label = trial.unit_kind.capitalize()
        fields["plot"].choices = [("", "Choose"), *zip(labels, labels, strict=True)]
        assessments = trial.assessments.select_related("variable")
        fields["assessment"].choices = [
            ("", "The whole trial"),
            *((each.pk, f"{each} ({each.method})") for each in assessments),
        ]


class SignatureForm(Form):
    shown = forms.CharField(max_length=64, widget=forms.HiddenInput)
    meaning = forms.ChoiceField(choices=Signature.Meaning)
    remark = forms.CharField(
        label="Why the gaps stay",
        max_length=2000,
        required=False,
        widget=forms.Textarea(attrs={"rows": 3}),
        help_text="Needed while the checklist has gaps. The report prints them with this remark.",
    )
    password = forms.CharField(
        label="Your password",
        max_length=1000,
        strip=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "off"}),
    )


class TrailForm(Form):
    who = forms.ChoiceField(required=False)
    table = forms.ChoiceField(label="What", required=False)
    plot = forms.CharField(max_length=50, required=False)
    since = DateField(label="From", required=False)
    until = DateField(label="To", required=False)
    why = forms.CharField(label="Reason has", max_length=500, required=False)
    changes = forms.BooleanField(label="Only changes and corrections", required=False)

    def __init__(self, *args: Any, trial: Trial, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        pairs = list(trial.audit.order_by().values_list("actor", "table_name").distinct())
        tables = sorted({(noun_of(table).capitalize(), table) for _, table in pairs})
        fields: Any = self.fields
        fields["who"].choices = [("", "Anyone"), *sorted({(who, who) for who, _ in pairs})]
        fields["table"].choices = [("", "Anything"), *((table, noun) for noun, table in tables)]
