"""The services of docker/compose.yaml as plain processes, with no Docker engine. Linux only.

Each has its command and variables from that file, a folder of its own, and a loopback address in
place of its name. It needs docker-compose, caddy, redis-server, weed and postgres on the path.
"""

import json
import os
import random
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil
import requests

from tests.servers import PROGRAM, Api, ended, eventually, family, kill, reachable_folder, run

DOCKER = Path(__file__).parents[1] / "docker"
SERVICES = "database", "broker", "storage", "proxy", "web", "worker-short", "worker-heavy"
INHERITED = "PATH", "PYTHONPATH", "OMP_NUM_THREADS"
POSTGRES = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}


class Stack(Api):
    def __init__(self) -> None:
        super().__init__()
        self.folder = reachable_folder()
        self.network = f"127.{random.randrange(1, 255)}.{random.randrange(255)}"
        self.addresses = {name: f"{self.network}.{n}" for n, name in enumerate(SERVICES, 1)}
        self.url = f"https://{self.addresses['proxy']}:8443"
        self.running: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        try:
            self._configure()
            self._start_all()
        except BaseException as error:
            self.__exit__(type(error))
            raise
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        for name in list(self.running):
            self.kill(name)
            if failure:
                print(f"--- {name}\n{(self.folder / f'{name}.log').read_text()[-2500:]}")
        shutil.rmtree(self.folder)

    def _configure(self) -> None:
        docker = self.folder / "docker"
        shutil.copytree(DOCKER, docker, ignore=shutil.ignore_patterns(".env", "certificates"))
        subprocess.run([docker / "configure", "unused"], check=True, capture_output=True)
        chosen = {
            "PHYTOSCORE_HOST": self.url.removeprefix("https://"),
            "PHYTOSCORE_TLS": "internal",
        }
        command = ["docker-compose", "config", "--format", "json"]
        config = subprocess.check_output(command, cwd=docker, env=_inherited() | chosen)
        self.services, configs = (json.loads(config)[part] for part in ("services", "configs"))
        for name in SERVICES:
            (self.folder / name).mkdir()
            for each in self.services[name].get("configs", ()):
                Path(self._here(name, each["target"])).write_text(
                    configs[each["source"]]["content"]
                )
        ours = f"{{\n\tdefault_bind {self.addresses['proxy']}\n\thttp_port 8080"
        caddyfile = self._here("proxy", (docker / "Caddyfile").read_text()).replace("{", ours, 1)
        (self.folder / "proxy/Caddyfile").write_text(caddyfile)

    def _here(self, name: str, text: str) -> str:
        """What a container's name, address or path stands for on this machine."""
        text = re.sub(
            rf"\b({'|'.join(SERVICES)}):(?=\d)", lambda m: f"{self.addresses[m[1]]}:", text
        )
        text = re.sub(r"/data$|^/etc(/caddy)?", str(self.folder / name), text)
        text = text.replace("=127.0.0.1", f"={self.network}.100")
        return text.replace("0.0.0.0", self.addresses[name])

    def _environment(self, name: str) -> dict[str, str]:
        given = self.services[name].get("environment", {})
        home = self.folder / name
        own = {"HOME": str(home), "PHYTOSCORE_DATA": str(home / "data")}
        own |= {"PGDATA": str(home / "cluster"), "PHYTOSCORE_PROXIES": "127.0.0.1"}
        own["AWS_EC2_METADATA_DISABLED"] = "true"
        return _inherited() | {key: self._here(name, value) for key, value in given.items()} | own

    def _start_all(self) -> None:
        self._create_database()
        for name in SERVICES[:4]:
            self.start(name)
        self._await(f"http://{self.addresses['storage']}:8333/healthz")
        self.start("web")
        self._await(f"http://{self.addresses['web']}:8000/healthz")
        for name in SERVICES[5:]:
            self.start(name)
        self.http.verify = str(
            self.folder / "proxy/.local/share/caddy/pki/authorities/local/root.crt"
        )
        self.access = json.loads(self.run("create-account", "first", "--json").stdout)
        self.sign_in(self.access)

    def _await(self, url: str) -> None:
        def healthy() -> bool:
            assert all(process.poll() is None for process in self.running.values())
            with suppress(requests.RequestException):
                return self.http.get(url, headers={"Host": "127.0.0.1:8000"}, timeout=8).ok
            return False

        eventually(healthy, 900, every_s=1)

    def _create_database(self) -> None:
        """What the PostgreSQL image does at its first start."""
        given, home = self._environment("database"), self.folder / "database"
        (home / "password").write_text(given["POSTGRES_PASSWORD"])
        if POSTGRES:
            shutil.chown(home, **POSTGRES)
        user, more = given["POSTGRES_USER"], given["POSTGRES_INITDB_ARGS"].split()
        options = {"cwd": home, "env": given, "check": True, "capture_output": True, **POSTGRES}
        subprocess.run(["initdb", "-U", user, "--pwfile", "password", *more], **options)
        creation = f"CREATE DATABASE {user}".encode()
        subprocess.run(["postgres", "--single", "postgres"], input=creation, **options)

    def start(self, name: str) -> None:
        first, *rest = (self._here(name, word) for word in self.services[name]["command"])
        program = {
            "phytoscore": PROGRAM,
            "server": ["weed", "server"],
            "postgres": ["postgres", "-h", self.addresses[name], "-k", ""],
        }.get(first, [first])
        with (self.folder / f"{name}.log").open("ab") as log:
            self.running[name] = subprocess.Popen(
                [*program, *rest],
                cwd=self.folder / name,
                env=self._environment(name),
                stdout=log,
                stderr=log,
                **(POSTGRES if name == "database" else {}),
            )

    def processes(self, name: str) -> list[psutil.Process]:
        return family(psutil.Process(self.running[name].pid))

    def kill(self, name: str) -> None:
        if self.running[name].poll() is None:
            kill(victims := self.processes(name))
            self.running[name].wait()
            eventually(lambda: ended(victims))

    def crash(self, name: str) -> None:
        """Killed, and started again as Docker would."""
        self.kill(name)
        self.start(name)

    def run(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        """As `docker compose exec web phytoscore` does."""
        return run(*arguments, cwd=self.folder / "web", env=self._environment("web"))


def _inherited() -> dict[str, str]:
    return {name: os.environ[name] for name in INHERITED if name in os.environ}
