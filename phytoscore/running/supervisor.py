"""Keep the database, the web server and a worker for each queue running until told to stop."""

import json
import os
import signal
import ssl
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from http.client import HTTPConnection, HTTPSConnection

from phytoscore.environment import public_url
from phytoscore.running.installation import Installation
from phytoscore.running.joining import join_page
from phytoscore.running.network import EVERY, LOOPBACK, Place, bound
from trials.errors import InputError
from trials.outages import DISK_FULL, has_room
from trials.queues import QUEUES

CHILD = [sys.executable, "-P", "-m", "phytoscore.running.processes"]


class Child:
    """It watches its standard input, so it also ends if this process is killed outright."""

    def __init__(self, *arguments: str, descriptors: tuple[int, ...] = ()) -> None:
        self.arguments, self.descriptors = arguments, descriptors
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(
            [*CHILD, *self.arguments], stdin=subprocess.PIPE, pass_fds=self.descriptors
        )

    def revive(self) -> None:
        if self.process.poll() is not None:
            print(f"The {self.arguments[0]} process ended; starting it again.", file=sys.stderr)
            self.stop()
            self.start()

    def stop(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()
        try:
            self.process.wait(8)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


def serve(
    installation: Installation,
    *,
    place: Place,
    port: int,
    demo: bool,
    announce: Callable[[dict[str, str]], None],
) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    try:
        with ExitStack() as stack:
            stack.enter_context(installation.sole_server())
            listener = stack.enter_context(bound(place.address, port))
            if not (url := public_url()):
                url = place.url(listener.getsockname()[1])
                os.environ.setdefault("PHYTOSCORE_PROXIES", "")
            installation.serve_at(url)
            joining = _joining(stack, place, url, port and port + 1)
            os.environ["PHYTOSCORE_HTTPS_HOSTS"] = " ".join(place.https_hosts)
            stack.enter_context(installation.opened(stop_database=True))
            access = prepared("demo" if demo else "serve")
            listener.listen(128)
            tls = (place.certificate.file, place.certificate.key_file) if place.certificate else ()
            descriptor = listener.fileno()
            web = Child("web", str(descriptor), *map(str, tls), descriptors=(descriptor,))
            stack.callback(web.stop)
            workers = [Child("worker", queue) for queue in QUEUES]
            for worker in workers:
                stack.callback(worker.stop)
            _await_health(place, listener.getsockname()[1], web)
            announce(access | joining | {"url": url, "link": url + access["link"]})
            if demo:
                # Rendering it would nearly double the first start, so nobody waits for it.
                greenhouse = Child("greenhouse-demo")
                stack.callback(greenhouse.stop)
                threading.Thread(target=greenhouse.process.wait, daemon=True).start()
            while True:
                time.sleep(1)
                _revive_database(installation)
                for child in (web, *workers):
                    child.revive()
    except KeyboardInterrupt:
        pass


def _revive_database(installation: Installation) -> None:
    """The web server stays up meanwhile, to say what is wrong."""
    if installation.cluster and not installation.cluster.is_running():
        try:
            installation.cluster.start()
        except (InputError, OSError) as error:
            print(error if has_room(installation.folder) else DISK_FULL, file=sys.stderr)


def _joining(stack: ExitStack, place: Place, url: str, port: int) -> dict[str, str]:
    """Where a phone starts: at the certificate if we made it, or else at the rating app."""
    if not (certificate := place.certificate):
        return {}
    if not certificate.authority:
        return {"join": f"{url}/rate/"}
    listener = stack.enter_context(bound(place.address, port % 2**16))
    stack.enter_context(join_page(listener, certificate.authority, url))
    join = place.plain_url(listener.getsockname()[1])
    return {"join": f"{join}/", "fingerprint": certificate.fingerprint}


def prepared(purpose: str) -> dict[str, str]:
    """In a process of its own, which takes Django and the demo's memory away with it."""
    command = [*CHILD, "prepare", purpose]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        if process.wait():
            raise SystemExit(process.returncode)
    access: dict[str, str] = json.loads(output)
    return access


def _await_health(place: Place, port: int, web: Child) -> None:
    address = LOOPBACK if place.address == EVERY else place.address
    # We hold the socket, so there is no doubt about who answers.
    trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trusting.check_hostname, trusting.verify_mode = False, ssl.CERT_NONE
    while web.process.poll() is None:
        connection = HTTPConnection(address, port, timeout=3)
        if place.certificate:
            connection = HTTPSConnection(address, port, timeout=3, context=trusting)
        try:
            connection.request("GET", "/healthz", headers={"Host": LOOPBACK})
            if connection.getresponse().status == 200:
                return
        except OSError:
            pass
        finally:
            connection.close()
        time.sleep(0.1)
    raise InputError("The web server did not start. The reason is above.")
