"""What the pages share."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from trials.access import Rights, read_only, require
from trials.errors import InputError
from trials.models import Trial, User
from trials.selectors.signing import signed_version

T = TypeVar("T")


def user_of(request: HttpRequest) -> User:
    """The middleware lets nobody in who has not signed in."""
    return cast(User, request.user)


def trial_context(trial: Trial, roles: Rights) -> dict[str, Any]:
    """With the `rights` that a page offers: none to change a `signed` trial."""
    signed = signed_version(trial)
    return {"trial": trial, "signed": signed, "rights": read_only(roles) if signed else roles}


def form_page(
    request: HttpRequest,
    form_class: type[BaseForm],
    save: Callable[..., str],
    *,
    initial: dict[str, Any] | None = None,
    **context: Any,
) -> HttpResponse:
    """`save` takes the form's values and gives the next address. An error keeps what was typed."""
    form = form_class(request.POST if request.method == "POST" else None, initial=initial)
    template = getattr(form, "page_template", "frontend/form.html")
    return filled_form(request, form, save, template, **context)


def manager_page(
    request: HttpRequest,
    trial: Trial,
    form_class: type[BaseForm],
    service: Callable[..., T],
    *,
    then: str | Callable[[T], str],
    **context: Any,
) -> HttpResponse:
    """A form for a trial's managers. `service` takes the user and the form's values.

    `then` is the next address, or gives it for what the service has made.
    """
    user = user_of(request)
    require(user, trial, "manage")

    def save(**values: Any) -> str:
        made = service(user=user, **values)
        return then if isinstance(then, str) else then(made)

    return form_page(request, form_class, save, trial=trial, **context)


def edit_page(request: HttpRequest, record: Any, *args: Any, **context: Any) -> HttpResponse:
    """A `manager_page` that starts from a record of the trial."""
    return manager_page(request, record.trial, *args, initial=vars(record), **context)


def filled_form(
    request: HttpRequest, form: BaseForm, save: Callable[..., str], template: str, /, **context: Any
) -> HttpResponse:
    if form.is_valid():
        try:
            return redirect(save(**form.cleaned_data))
        except InputError as error:
            form.add_error(None, str(error))
    return render(request, template, {"form": form, **context})
