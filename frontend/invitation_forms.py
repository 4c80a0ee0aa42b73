"""The forms of those who invite, and of those who are invited."""

from django import forms

from frontend.forms import Form
from frontend.password_forms import ADVICE, TypedTwice, email_field, password_field
from trials.models import Role
from trials.services.invitations import USUAL_DAYS


class InvitationForm(Form):
    roles = forms.MultipleChoiceField(
        choices=Role.choices,
        initial=[Role.RATER],
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    places = forms.IntegerField(label="People who can use it", initial=1)
    days = forms.IntegerField(label="Days until it expires", initial=USUAL_DAYS)
    note = forms.CharField(label="Note, such as whom it is for", max_length=200, required=False)


class JoinForm(Form):
    page_template = "frontend/join.html"


class NewcomerForm(TypedTwice, JoinForm):
    name = forms.CharField(
        label="Your full name", max_length=200, help_text="It goes on record with your work."
    )
    username = forms.CharField(
        label="User name",
        max_length=150,
        widget=forms.TextInput(attrs={"autocomplete": "username", "autocapitalize": "none"}),
    )
    email = email_field()
    password = password_field("Password", ADVICE)
    again = password_field("The password again")
