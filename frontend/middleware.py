"""What holds for every request."""

from collections.abc import Callable

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse

from imaging.cameras.limits import MAX_BYTES
from trials.models import User
from trials.sign_in import BROWSER_COOKIE, browser_mark

POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
FORM_OVERHEAD = 2**16
ACCOUNT_COOKIE = "phytoscore_account"
ACCOUNT_COOKIE_AGE_S = 400 * 24 * 3600

View = Callable[[HttpRequest], HttpResponse]


def guards(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > MAX_BYTES + FORM_OVERHEAD:
            detail = f"The upload is larger than the limit of {MAX_BYTES // 2**20} MB."
            return JsonResponse({"detail": detail}, status=413)
        response = get_response(request)
        response.setdefault("Content-Security-Policy", POLICY)
        # Otherwise the back button would show a manager's pages to the next rater.
        response.setdefault("Cache-Control", "no-store")
        return response

    return middleware


def shared_browser(get_response: View) -> View:
    """Keep apart the unsent work of people who use one browser in turn.

    A cookie that scripts can read says whose it is. It grants nothing, and outlives an expired
    session, but not signing out. A script also names its user in each request, so that a tab left
    open cannot send one person's work under the next one's name.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        meant = request.headers.get("X-Phytoscore-User")
        if meant and meant != request.session.get(SESSION_KEY):
            return JsonResponse({"detail": "That user is no longer signed in."}, status=401)
        response = get_response(request)
        user = request.user if SESSION_KEY in request.session else None
        if isinstance(user, User) and request.session.get(SESSION_KEY) == str(user.pk):
            # The time tells this user from one with the same id in an earlier installation.
            account = f"{user.pk}-{user.date_joined.timestamp():.0f}"
            for name, value in (ACCOUNT_COOKIE, account), (BROWSER_COOKIE, browser_mark(user)):
                if request.COOKIES.get(name) != value:
                    response.set_cookie(
                        name,
                        value,
                        max_age=ACCOUNT_COOKIE_AGE_S,
                        secure=settings.SESSION_COOKIE_SECURE,
                        httponly=name == BROWSER_COOKIE,
                        samesite="Lax",
                    )
        elif request.method == "POST" and request.path == reverse("sign-out"):
            response.delete_cookie(ACCOUNT_COOKIE, samesite="Lax")
        return response

    return middleware
