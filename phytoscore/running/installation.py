"""The data folder, and the environment that tells Django about it."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from phytoscore import environment
from phytoscore.running.postgres import Cluster
from trials.errors import InputError

KEY_FILE = "secret-key"
URL_FILE = "address"


def default_folder() -> Path:
    if os.geteuid() == 0:
        return Path("/var/lib/phytoscore")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "phytoscore"


class Installation:
    def __init__(self, folder: Path | None, *, create: bool = True) -> None:
        self.folder = (folder or default_folder()).expanduser().resolve()
        if not (self.folder / KEY_FILE).exists():
            # With the records elsewhere, the folder is only a place to work in.
            remote = os.environ.get("DATABASE_URL") and os.environ.get("PHYTOSCORE_S3_BUCKET")
            if not (create or remote):
                raise InputError(
                    f"{self.folder} is no data folder. Give --data the one being served."
                )
            self._create()
        self.cluster = None if os.environ.get("DATABASE_URL") else Cluster(self.folder / "postgres")

    def _create(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        own = {"files", "postgres", "serve.lock", "first-password", "lost+found"}
        if any(path.name not in own and path.name[0] != "." for path in self.folder.iterdir()):
            raise InputError(f"{self.folder} holds other files. Give --data a folder of its own.")
        # Under root, PostgreSQL's user must be able to pass through. All inside is private.
        self.folder.chmod(0o711 if os.geteuid() == 0 else 0o700)
        (self.folder / "files").mkdir(mode=0o700, exist_ok=True)
        write_private(self.folder / KEY_FILE, secrets.token_urlsafe(50))

    @contextmanager
    def opened(self, *, stop_database: bool = False) -> Iterator[None]:
        """With the database up. It is stopped afterwards if it was started here, or if asked."""
        os.environ["DJANGO_SETTINGS_MODULE"] = "phytoscore.settings"
        os.environ["PHYTOSCORE_DATA"] = str(self.folder)
        os.environ.setdefault("PHYTOSCORE_SECRET_KEY", (self.folder / KEY_FILE).read_text())
        os.environ.setdefault("PHYTOSCORE_URL", self._served_at())
        environment.check()
        started = False
        try:
            if self.cluster:
                started = self.cluster.start()
                os.environ["DATABASE_URL"] = self.cluster.url
            else:
                _check_url(os.environ["DATABASE_URL"])
            yield
        finally:
            if self.cluster and (stop_database or (started and not self.is_served())):
                self.cluster.stop()

    @contextmanager
    def attached(self) -> Iterator[None]:
        """For a command: opened, with Django set up, and with any outage told in one line."""
        import django
        from django.db import DatabaseError

        from trials.outages import NO_STORAGE, outage

        with self.opened():
            django.setup()
            try:
                yield
            except DatabaseError as error:
                raise database_problem(error) from None
            except Exception as error:
                if outage(error) != NO_STORAGE:
                    raise
                raise InputError(f"{NO_STORAGE} {error}") from None

    def serve_at(self, url: str) -> None:
        """Commands that run later get the settings of the server as it was last started."""
        os.environ["PHYTOSCORE_URL"] = url
        if self._served_at() != url:
            write_private(self.folder / URL_FILE, url)

    def _served_at(self) -> str:
        return (self.folder / URL_FILE).read_text() if (self.folder / URL_FILE).exists() else ""

    @contextmanager
    def sole_server(self) -> Iterator[None]:
        with (self.folder / "serve.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"Phytoscore is already serving {self.folder}.") from None
            yield

    def is_served(self) -> bool:
        try:
            with self.sole_server():
                return False
        except InputError:
            return True


def _check_url(url: str) -> None:
    import dj_database_url

    try:
        usable = url.startswith(("postgres://", "postgresql://")) and dj_database_url.parse(url)
    except ValueError:
        usable = False
    if not usable:
        raise InputError(
            "DATABASE_URL must look like postgresql://user:password@host/name, with signs such as "
            "# in the password written as %23."
        )


def database_problem(error: Exception) -> InputError:
    return InputError(f"The database cannot be used: {str(error).splitlines()[0]}")


def write_private(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
