"""A real `phytoscore serve`, for tests and benchmarks."""

import json
import os
import shutil
import signal
import ssl
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import requests

PROGRAM = [sys.executable, "-m", "phytoscore"]


def reachable_folder():
    """Under root, PostgreSQL's user could not enter pytest's own temporary folders."""
    folder = Path(tempfile.mkdtemp(prefix="phytoscore-test-"))
    folder.chmod(0o711)
    return folder


def clean_environment():
    ours = ("DATABASE_URL", "DJANGO_", "PHYTOSCORE_")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)}


def run(*arguments, program=PROGRAM, **options):
    command = [*program, *map(str, arguments)]
    options.setdefault("env", clean_environment())
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def eventually(condition, seconds=180, every_s=0.05):
    """Waits for the condition. The limit only stops a broken run from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(every_s)
    return result


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def ended(processes):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return not any(map(alive, processes))


def family(process):
    return [process, *process.children(recursive=True)]


class Api:
    """A client of whatever serves `url`."""

    def __init__(self):
        self.http = requests.Session()
        self.http.trust_env = False

    def sign_in(self, access):
        credentials = {"username": access["username"], "password": access["password"]}
        token = self.api("POST", "tokens", json=credentials)["token"]
        self.http.headers["Authorization"] = f"Bearer {token}"

    def request(self, method, path, **options):
        return self.http.request(method, f"{self.url}/api/v1/{path}", timeout=120, **options)

    def api(self, method, path, **options):
        response = self.request(method, path, **options)
        assert response.ok, response.text
        return response.json()


class Server(Api):
    def __init__(self, *options, program=PROGRAM, environment=None, folder=None):
        super().__init__()
        self.folder = folder or reachable_folder()
        self.data = self.folder / "data"
        self.command = [*program, "serve", "--data", str(self.data), "--json", *options]
        self.environment = clean_environment() | (environment or {})
        self.port = 0

    def __enter__(self):
        self.start()
        self.sign_in(self.access)
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        self.process = subprocess.Popen(
            [*self.command, "--port", str(self.port)],
            stdout=subprocess.PIPE,
            env=self.environment,
            cwd=self.folder,
        )
        self.access = json.loads(self.process.stdout.readline())
        self.url = self.access["url"]
        self.port = int(self.url.rpartition(":")[2])
        self.http.close()
        if "fingerprint" in self.access:
            self.trust()

    def trust(self):
        """As a phone does: from the join page."""
        authority = self.http.get(self.access["join"] + "phytoscore.crt", timeout=120).content
        (self.folder / "authority.pem").write_text(ssl.DER_cert_to_PEM_cert(authority))
        self.http.verify = str(self.folder / "authority.pem")

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.stdout.close()
        return self.process.wait(60)

    def run(self, *arguments):
        return run(*arguments, "--data", self.data, env=self.environment)

    def child(self, role):
        """`web`, or a worker by its queue: `short` or `heavy`."""
        return next(p for p in psutil.Process(self.process.pid).children() if role in p.cmdline())

    def database(self):
        pid = (self.data / "postgres/cluster/postmaster.pid").read_text().split()[0]
        return [postmaster := psutil.Process(int(pid)), *postmaster.children()]

    def processes(self):
        main = psutil.Process(self.process.pid)
        return [main, *main.children(recursive=True), *self.database()]


def run_offline(*arguments, without, home):
    """With an empty home and no CI variable, which is when libraries report usage."""
    environment = clean_environment() | {"HOME": str(home)}
    environment.pop("CI", None)
    program = [sys.executable, Path(__file__).with_name("offline.py"), ",".join(without)]
    result = run(*arguments, program=program, env=environment)
    assert result.returncode == 0, result.stderr
    assert "NETWORK" not in result.stderr
    assert "LOADED" not in result.stderr
    return result
