"""The forms for one's password, and for the address that resets it."""

from typing import Any, cast

from django import forms
from django.contrib.auth import forms as auth_forms

from frontend.forms import Form
from trials.errors import InputError
from trials.models import User
from trials.services.passwords import require_password

ADVICE = "At least 8 characters, and not a common one."


def password_field(label: str, help_text: str = "", kind: str = "new") -> forms.CharField:
    widget = forms.PasswordInput(attrs={"autocomplete": f"{kind}-password"})
    return forms.CharField(
        label=label, help_text=help_text, max_length=1000, strip=False, widget=widget
    )


def email_field() -> forms.EmailField:
    return forms.EmailField(
        label="Email address",
        max_length=254,
        required=False,
        help_text="Optional. It is used only to reset a forgotten password.",
    )


class TypedTwice(Form):
    """For a form with the fields `password` and `again`."""

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.pop("again", None) != self.cleaned_data.get("password"):
            raise forms.ValidationError("The two passwords differ.")
        return self.cleaned_data


class ForgottenForm(Form):
    page_template = "frontend/forgotten.html"

    account = forms.CharField(
        label="User name or email address",
        max_length=254,
        widget=forms.TextInput(attrs={"autocomplete": "username", "autocapitalize": "none"}),
    )


class ResetForm(TypedTwice):
    page_template = "frontend/reset.html"

    password = password_field("New password", ADVICE)
    again = password_field("The password again")


class EmailForm(Form):
    email = email_field()
    password = password_field("Your password", kind="current")


class ChangeForm(auth_forms.PasswordChangeForm):
    old_password = password_field("Old password", kind="current")
    new_password1 = password_field("New password", ADVICE)
    new_password2 = password_field("The new password again")

    def clean_old_password(self) -> str:
        password: str = self.cleaned_data["old_password"]
        try:
            require_password(cast(User, self.user), password)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return password
