"""The pages' forms. They read what was typed; the services judge it."""

from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm

from frontend.widgets import ManyOptions
from imaging.models import PhotoSet
from trials import eppo
from trials.errors import TooOftenError
from trials.models import Role
from trials.models.plan import time_zones
from trials.sheets.dates import FAR_DATE, YEARS


class Form(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""


class DateField(forms.DateField):
    """The browser's own picker, so that day and month cannot be confused."""

    widget = forms.DateInput(attrs={"type": "date"}, format="%Y-%m-%d")
    input_formats = ["%Y-%m-%d"]

    def validate(self, value: Any) -> None:
        super().validate(value)
        if value and value.year not in YEARS:
            raise forms.ValidationError(FAR_DATE)


class NumberField(forms.FloatField):
    """A browser's own number field drops a decimal comma in some languages."""

    widget = forms.TextInput(attrs={"inputmode": "decimal"})

    def to_python(self, value: Any) -> Any:
        return super().to_python((value or "").replace(",", "."))


def reason_field() -> forms.CharField:
    return forms.CharField(
        label="Reason for the change",
        max_length=500,
        required=False,
        help_text="Needed once there are scores. It goes into the audit trail.",
    )


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "The user name or the password is wrong."
    }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, label_suffix="", **kwargs)
        self.fields["username"].label = "User name"

    def clean(self) -> dict[str, Any]:
        try:
            return super().clean()
        except TooOftenError as error:
            raise forms.ValidationError(str(error)) from None


class TrialForm(Form):
    suggestions = {"crops": eppo.suggestions("crop"), "targets": eppo.suggestions(*eppo.TARGETS)}

    title = forms.CharField(max_length=200)
    crop = forms.CharField(
        max_length=50,
        help_text="Search by name, or type any EPPO code.",
        widget=forms.TextInput(attrs={"list": "crops", "autocomplete": "off"}),
    )
    treatments = forms.CharField(
        widget=forms.Textarea(attrs={"rows": 6, "placeholder": "Untreated\nProduct A, 50 g/ha"}),
        help_text="One on each line, with its rate. You can paste a column from a spreadsheet.",
    )
    control = forms.IntegerField(
        label="Untreated control",
        initial=1,
        required=False,
        help_text="Its line in the list above. Leave this empty if there is none.",
    )
    application_date = DateField(help_text="Days after application (DAA) are counted from it.")
    site = forms.CharField(max_length=200, required=False)
    target = forms.CharField(
        label="Target pest",
        max_length=50,
        required=False,
        help_text="A pest, disease or weed. Search by name, or type any EPPO code.",
        widget=forms.TextInput(attrs={"list": "targets", "autocomplete": "off"}),
    )
    objective = forms.CharField(
        max_length=4000, required=False, widget=forms.Textarea(attrs={"rows": 2})
    )
    time_zone = forms.ChoiceField(
        choices=lambda: [(z, z) for z in time_zones()], initial="UTC", widget=ManyOptions
    )

    def clean_treatments(self) -> list[str]:
        return [line for line in self.cleaned_data["treatments"].splitlines() if line.strip()]


class DayForm(Form):
    date = DateField()
    growth_stage = forms.CharField(label="Growth stage (BBCH)", max_length=20, required=False)


class EditDayForm(DayForm):
    reason = reason_field()


class PhotoDayForm(DayForm):
    kind = forms.ChoiceField(label="The photos show", choices=PhotoSet.Kind.choices, required=False)


class EditPhotoDayForm(PhotoDayForm):
    reason = reason_field()


class SurveyForm(DayForm):
    name = forms.CharField(
        max_length=100, required=False, help_text="Such as Bench 2, if the day has several surveys."
    )


class EditSurveyForm(SurveyForm):
    reason = reason_field()


class PersonForm(Form):
    username = forms.CharField(label="User name", max_length=150)
    name = forms.CharField(
        label="Full name",
        max_length=200,
        required=False,
        help_text="For someone new. Their account is created, and you are shown its password.",
    )
    roles = forms.MultipleChoiceField(
        choices=Role.choices, widget=forms.CheckboxSelectMultiple, required=False
    )


class NamesForm(Form):
    name = forms.CharField(label="Your full name", max_length=200, required=False)
    organisation = forms.CharField(max_length=200, help_text="Printed on its reports.")


class TokenForm(Form):
    purpose = forms.CharField(label="What the token is for", max_length=100)
