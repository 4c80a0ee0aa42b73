"""A forgotten password."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse

from frontend.password_forms import ForgottenForm, ResetForm
from frontend.views.base import form_page
from trials.models import User
from trials.services import passwords

SENT = "If that account has an email address, a link is on its way. It works for an hour."


def reset_link(user: User) -> str:
    """From the server's own setting, since the Host header is the sender's to choose."""
    return settings.PUBLIC_URL + reverse("reset-password", args=[passwords.reset_secret(user)])


def ask_for_link(request: HttpRequest, account: str) -> None:
    address = request.META.get("REMOTE_ADDR", "")
    passwords.request_reset(account=account, address=address, link_to=reset_link)


@login_not_required
def forgotten(request: HttpRequest) -> HttpResponse:
    def save(account: str) -> str:
        ask_for_link(request, account)
        messages.success(request, SENT)
        return reverse("sign-in")

    return form_page(request, ForgottenForm, save, can_mail=passwords.can_mail())


@login_not_required
def reset(request: HttpRequest, secret: str) -> HttpResponse:
    """Opening the link changes nothing, since mail programs open links by themselves."""
    if not (user := passwords.user_with(secret)):
        return render(request, ResetForm.page_template, {"closed": passwords.CLOSED}, status=404)

    def save(password: str) -> str:
        passwords.reset_password(user=user, password=password)
        logout(request)
        messages.success(request, "Your password is changed. Sign in with it.")
        return reverse("sign-in")

    return form_page(request, ResetForm, save, username=user.username)


urlpatterns = [
    path("password/", forgotten, name="forgotten-password"),
    path("password/<secret>/", reset, name="reset-password"),
]
