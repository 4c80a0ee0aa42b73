"""Serving phones. All of it stays on this machine's loopback."""

import datetime as dt
import hashlib
import socket
import stat
from ipaddress import ip_network

import pytest
import requests
from cryptography import x509

from phytoscore.running import certificates, network
from phytoscore.running.certificates import generated
from phytoscore.running.network import Place, place_of
from tests.servers import Server
from trials.errors import InputError

HOST = "127.0.0.2"


def test_a_phone_joins_over_https_and_finds_no_demo():
    try:
        socket.create_server((HOST, 0)).close()
    except OSError:
        pytest.skip("needs a second loopback address")
    with Server("--host", HOST, "--demo") as server:
        assert server.url == f"https://{HOST}:{server.port}"
        assert server.api("GET", "trials") == []
        join, get = server.access["join"], server.http.get
        server.http.headers.clear()
        assert f'href="{server.url}/rate/"' in get(join).text
        shown = hashlib.sha256(get(f"{join}phytoscore.crt").content).digest().hex(" ").upper()
        assert shown == server.access["fingerprint"]
        assert get(f"{join}sign-in/").status_code == 404

        assert get(server.access["link"]).url == f"{server.url}/"
        assert "max-age" in get(server.url).headers["Strict-Transport-Security"]
        assert "no issues (0 silenced)" in server.run("check", "--deploy").stdout
        assert {cookie.secure for cookie in server.http.cookies} == {True}
        assert get(server.url, headers={"Host": "other.example"}).status_code == 400
        with pytest.raises(requests.exceptions.SSLError):
            get(server.url, verify=requests.certs.where())


def test_the_authority_can_vouch_for_nothing_else(tmp_path):
    certificate = generated(tmp_path / "certificates", ["192.0.2.7"])
    limits = certificate.authority.extensions.get_extension_for_class(x509.NameConstraints)
    permitted = [name.value for name in limits.value.permitted_subtrees]
    assert limits.critical
    assert permitted == [ip_network("192.0.2.7/32"), "phytoscore.invalid"]
    # The only key on disk is the server's own.
    assert list(certificate.file.parent.iterdir()) == [certificate.file]
    assert certificate.file.read_text().count("BEGIN PRIVATE KEY") == 1
    assert certificates.given(certificate.file, certificate.file).names == ("192.0.2.7",)
    assert stat.S_IMODE(certificate.file.stat().st_mode) == 0o600


def test_a_certificate_is_kept_for_its_address_until_it_nearly_expires(tmp_path, monkeypatch):
    first = generated(tmp_path, ["192.0.2.7"]).fingerprint
    assert generated(tmp_path, ["192.0.2.8"]).fingerprint != first
    assert generated(tmp_path, ["192.0.2.7"]).fingerprint == first
    monkeypatch.setattr(certificates, "RENEW_WITHIN", certificates.LIFETIME)
    assert generated(tmp_path, ["192.0.2.7"]).fingerprint != first


def test_a_given_certificate_is_checked_and_gives_the_name(tmp_path, monkeypatch):
    own, other = (generated(tmp_path, [name]).file for name in ("trials.example", "192.0.2.7"))
    place = place_of(HOST, own, None, tmp_path)
    assert (place.address, place.url(443)) == (HOST, "https://trials.example:443")
    assert place.certificate.authority is None
    monkeypatch.setattr(certificates, "LIFETIME", dt.timedelta(days=1))
    expired = generated(tmp_path, [HOST]).file
    wrong = {(own, other): "and its key", (other, None): "not for", (expired, None): "expired on"}
    for (cert, key), message in (wrong | {(None, own): "goes with --cert"}).items():
        with pytest.raises(InputError, match=message):
            place_of(HOST, cert, key, tmp_path)


def test_the_address_is_chosen_only_where_there_is_one(tmp_path, monkeypatch):
    assert place_of(None, None, None, tmp_path) == place_of("localhost", None, None, tmp_path)
    assert Place().url(8000) == "http://127.0.0.1:8000"
    monkeypatch.setattr(network, "own_addresses", lambda: ["192.0.2.7"])
    assert place_of("auto", None, None, tmp_path).url(8000) == "https://192.0.2.7:8000"
    monkeypatch.setattr(network, "own_addresses", lambda: ["192.0.2.7", "192.0.2.8"])
    assert place_of("0.0.0.0", None, None, tmp_path).https_hosts == ["192.0.2.7", "192.0.2.8"]
    with pytest.raises(InputError, match="several addresses"):
        place_of("auto", None, None, tmp_path)
    with pytest.raises(InputError, match="and no port"):
        place_of("192.0.2.7:8000", None, None, tmp_path)
