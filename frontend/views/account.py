"""Signing in, and one's own account."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.tokens import default_token_generator
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from frontend.forms import NamesForm, SignInForm, TokenForm
from frontend.password_forms import ChangeForm, EmailForm
from frontend.views.base import user_of
from trials.errors import InputError
from trials.models import User
from trials.services.passwords import can_mail, set_email
from trials.services.people import create_token, founded_organisation, rename


class SignIn(LoginView):
    template_name = "frontend/sign_in.html"
    authentication_form = SignInForm


def sign_in_link(user: User) -> str:
    """It stops working at the user's next sign-in, or after an hour."""
    return reverse("sign-in-link", args=[user.pk, default_token_generator.make_token(user)])


@login_not_required
def sign_in_by_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if default_token_generator.check_token(user, token):
        login(request, user)
    elif not request.user.is_authenticated:
        messages.warning(request, "That link has been used or is old. Sign in with your password.")
    return redirect("home")


def account(request: HttpRequest) -> HttpResponse:
    user = user_of(request)

    def given(action: str) -> Any:
        return request.POST if request.POST.get("action") == action else None

    names = NamesForm(
        given("names"), initial={"name": user.name, "organisation": user.organisation.name}
    )
    names.fields["organisation"].disabled = not founded_organisation(user)
    password = ChangeForm(user, given("password"), label_suffix="")
    email = EmailForm(given("email"), initial={"email": user.email})
    token = TokenForm(given("token"))
    secret = None
    if names.is_valid():
        rename(user=user, **names.cleaned_data)
        messages.success(request, "Saved.")
        return redirect("account")
    if password.is_valid():
        update_session_auth_hash(request, password.save())
        messages.success(request, "Your password is changed.")
        return redirect("account")
    if email.is_valid():
        try:
            set_email(user=user, **email.cleaned_data)
        except InputError as error:
            email.add_error(None, str(error))
        else:
            messages.success(request, "Saved.")
            return redirect("account")
    if token.is_valid():
        _, secret = create_token(user=user, name=token.cleaned_data["purpose"])
        token = TokenForm()
    context = {"names": names, "password": password, "token": token, "secret": secret}
    mail = {"email": email, "can_mail": can_mail()}
    return render(request, "frontend/account.html", context | mail)
