"""`phytoscore worker`."""

from pathlib import Path

import click

from phytoscore.commands.options import data_option
from trials.queues import QUEUES


@click.command("worker")
@click.option(
    "--queue", type=click.Choice(QUEUES), help="Take only these jobs. The default is all jobs."
)
@data_option
def command(queue: str | None, data: Path | None) -> None:
    """Run one more worker for an installation that is being served.

    \b
    Example:
      phytoscore worker --queue heavy --data ~/trials
    """
    from phytoscore.running.installation import Installation
    from phytoscore.running.worker import work

    with Installation(data, create=False).opened():
        work([queue] if queue else QUEUES)
