"""The settings that are more than a word, read from their variables and checked."""

import os
import re
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_network
from urllib.parse import SplitResult, unquote, urlsplit

from trials.errors import InputError

MAIL_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}


@dataclass(frozen=True)
class MailServer:
    scheme: str = "smtp"
    host: str = ""
    port: int = 587
    user: str = ""
    password: str = field(default="", repr=False)


def public_url() -> str:
    """The address that people open, with no slash at its end. Empty if it is not known."""
    text = os.environ.get("PHYTOSCORE_URL", "").strip().lower().removesuffix("/")
    url = _split(text)
    plain = re.fullmatch(r"https://[\w.:\[\]-]+|http://127\.0\.0\.1:\d+", text, re.ASCII)
    if text and not (url and plain):
        raise InputError("PHYTOSCORE_URL must look like https://trials.example.org, with no path.")
    return text.removesuffix(":443")


def host_of(url: str) -> str:
    """As Django's ALLOWED_HOSTS spells it."""
    return re.sub(r":\d+$", "", urlsplit(url).netloc)


def proxies() -> list[IPv4Network | IPv6Network]:
    given = os.environ.get("PHYTOSCORE_PROXIES", "127.0.0.1 ::1")
    try:
        return [ip_network(each, strict=False) for each in given.replace(",", " ").split()]
    except ValueError:
        raise InputError(
            "PHYTOSCORE_PROXIES takes addresses or networks, such as 10.0.0.5 172.16.0.0/12."
        ) from None


def mail_server() -> MailServer:
    if not (text := os.environ.get("PHYTOSCORE_EMAIL_URL", "").strip()):
        return MailServer()
    url = _split(text)
    if not url or url.scheme not in MAIL_PORTS or url.path.strip("/") or url.query or url.fragment:
        raise InputError(
            "PHYTOSCORE_EMAIL_URL must look like smtp://user:password@host:587, with signs such as "
            "# in the password written as %23."
        )
    user, password = unquote(url.username or ""), unquote(url.password or "")
    port = url.port or MAIL_PORTS[url.scheme]
    return MailServer(url.scheme, url.hostname or "", port, user, password)


def check() -> None:
    """Before any process is started, so that a mistake is told once and in one line."""
    public_url()
    proxies()
    mail_server()


def _split(text: str) -> SplitResult | None:
    try:
        url = urlsplit(text)
        return url if url.hostname and url.port != 0 else None
    except ValueError:
        return None
