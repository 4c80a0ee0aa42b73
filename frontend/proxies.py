"""Who is asking, when a proxy stands between."""

from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from frontend.middleware import View


def behind_proxy(get_response: View) -> View:
    """Only our own proxies are believed, and only in what they added: the last address."""

    def middleware(request: HttpRequest) -> HttpResponse:
        forwarded = request.META.pop("HTTP_X_FORWARDED_FOR", "")
        peer = _address(request.META.get("REMOTE_ADDR", ""))
        if peer and any(ip_address(peer) in network for network in settings.PROXIES):
            request.META["REMOTE_ADDR"] = _address(forwarded.rpartition(",")[2]) or peer
        else:
            request.META.pop("HTTP_X_FORWARDED_PROTO", None)
        return get_response(request)

    return middleware


def _address(text: str) -> str | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    return str(getattr(address, "ipv4_mapped", None) or address)
