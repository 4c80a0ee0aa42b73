"""Where the server listens, and the name and certificate by which phones know it."""

import errno
import re
import socket
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

import psutil

from phytoscore.running.certificates import Certificate, generated, given, is_address
from trials.errors import InputError

LOOPBACK = "127.0.0.1"
EVERY = "0.0.0.0"
AUTO = "auto"
VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vboxnet", "tun", "utun", "wg")


@dataclass(frozen=True)
class Place:
    address: str = LOOPBACK
    name: str = LOOPBACK
    certificate: Certificate | None = None

    def url(self, port: int) -> str:
        return f"{'https' if self.certificate else 'http'}://{_in_url(self.name)}:{port}"

    def plain_url(self, port: int) -> str:
        """By address, since a browser that knows the name would insist on HTTPS at every port."""
        return f"http://{_in_url(self.name if self.address == EVERY else self.address)}:{port}"

    @property
    def https_hosts(self) -> list[str]:
        """As Django's ALLOWED_HOSTS spells them."""
        names = self.certificate.names if self.certificate else ()
        return [_in_url(name).removeprefix("*") for name in names]


def place_of(host: str | None, cert: Path | None, key: Path | None, folder: Path) -> Place:
    """Anywhere but the default place is served over HTTPS only."""
    if key and not cert:
        raise InputError("--key goes with --cert.")
    host = (host or LOOPBACK).strip("[]").lower()
    if host in (LOOPBACK, "localhost") and not cert:
        return Place()
    if host == AUTO:
        host, *others = own_addresses()
        if others:
            found = ", ".join([host, *others])
            raise InputError(f"This machine has several addresses: {found}. Give --host one.")
    address = _address_of(host)
    if ip_address(address).is_unspecified:
        address, names = EVERY, own_addresses()
    else:
        names = [address if is_address(host) else host]
    if not cert:
        return Place(address, names[0], generated(folder / "certificates", names))
    certificate = given(cert, key or cert)
    covered = [n for n in names if {n, f"*.{n.partition('.')[2]}"} & set(certificate.names)]
    if is_address(host):
        covered += [name for name in certificate.names if not (is_address(name) or "*" in name)]
    if not covered:
        raise InputError(f"{cert} is for {', '.join(certificate.names)}, not for {names[0]}.")
    return Place(address, covered[0], certificate)


def own_addresses() -> list[str]:
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        entry.address
        for name, entries in psutil.net_if_addrs().items()
        if name in up and not name.startswith(VIRTUAL)
        for entry in entries
        if entry.family == socket.AF_INET and not entry.address.startswith(("127.", "169.254."))
    ]
    if not found:
        raise InputError("This machine is on no network. Connect it, or give --host an address.")
    return found


def bound(address: str, port: int) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    # Connections inherit these. A phone that loses its signal in mid-request would otherwise hold
    # one of the server's threads for ever.
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    probes = {"TCP_KEEPIDLE": 20, "TCP_KEEPALIVE": 20, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 4}
    for option, value in probes.items():
        if hasattr(socket, option):
            listener.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)
    try:
        listener.bind((address, port))
    except OSError as error:
        listener.close()
        if error.errno == errno.EADDRNOTAVAIL:
            raise InputError(f"{address} is not an address of this machine.") from None
        raise InputError(f"Port {port}: {error.strerror}. Choose another with --port.") from None
    return listener


def _address_of(host: str) -> str:
    if is_address(host):
        return str(ip_address(host))
    if not re.fullmatch(r"[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63})*", host):
        raise InputError("--host takes an address or a name, such as 192.168.1.20, and no port.")
    try:
        return socket.gethostbyname(host)
    except OSError:
        raise InputError(f"The name {host} has no address.") from None


def _in_url(name: str) -> str:
    return f"[{name}]" if ":" in name else name
