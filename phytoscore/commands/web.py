"""`phytoscore web`."""

import os
from pathlib import Path

import click

from phytoscore.commands.options import data_option
from trials.errors import InputError

THREADS = 16
SHORTEST_KEY = 50


@click.command("web")
@data_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@click.option("--processes", default=2, show_default=True, type=click.IntRange(1, 64))
def command(data: Path | None, host: str, port: int, processes: int) -> None:
    """Run only the web server, behind a proxy that holds the certificate.

    It needs PHYTOSCORE_URL and DATABASE_URL, and brings the database up to date first.

    \b
    Example:
      PHYTOSCORE_URL=https://trials.example.org phytoscore web --port 8000
    """
    from phytoscore.environment import public_url
    from phytoscore.running.installation import Installation
    from phytoscore.running.network import bound
    from phytoscore.running.supervisor import prepared
    from phytoscore.running.web import WebServer

    if not public_url().startswith("https:") or not os.environ.get("DATABASE_URL"):
        raise InputError("Set PHYTOSCORE_URL to an https address, and DATABASE_URL. Or use serve.")
    with Installation(data).opened(), bound(host, port) as listener:
        if len(os.environ["PHYTOSCORE_SECRET_KEY"]) < SHORTEST_KEY:
            raise InputError(f"PHYTOSCORE_SECRET_KEY must have {SHORTEST_KEY} characters or more.")
        prepared("web")
        place = f"fd://{listener.detach()}"
        WebServer(bind=place, workers=processes, threads=THREADS, graceful_timeout=20).run()
