"""How `backup`, `restore` and `verify` end."""

from dataclasses import asdict

import click

from phytoscore.backups.findings import Findings, in_a_line
from phytoscore.commands.options import print_json
from trials.errors import InputError


def report(found: Findings, said: str, as_json: bool, **facts: object) -> None:
    """What was done, and then any problems, which make the status 1."""
    if as_json:
        print_json({"intact": not found.faults, **facts, **asdict(found)})
    elif said:
        click.echo(said)
    if found.faults:
        raise InputError(in_a_line(found.problems, found.faults))
