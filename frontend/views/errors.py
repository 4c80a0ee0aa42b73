"""The answer when the server fails. It needs neither the database nor a session."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from trials.outages import DISK_FULL, outage

RETRY_AFTER_S = 5


def server_error(request: HttpRequest) -> HttpResponse:
    cause = outage(sys.exception())
    status = 507 if cause == DISK_FULL else 503 if cause else 500
    advice = "Try again later, or tell whoever runs the server."
    detail = f"{cause} {advice}" if cause else "The server failed. The cause is in its log."
    headers = {"Retry-After": str(RETRY_AFTER_S)} if cause else {}
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    page = render_to_string("500.html", {"detail": detail})
    return HttpResponse(page, status=status, headers=headers)
