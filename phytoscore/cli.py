"""The `phytoscore` program. Commands that work on files load neither Django nor a database."""

import importlib
import sys

import click

from trials.errors import InputError

COMMANDS = (
    "serve",
    "score",
    "reconstruct",
    "calibrate",
    "mask",
    "measure",
    "phygen",
    "analyse",
    "dose-response",
    "agreement",
    "sheet",
    "verify",
    "simulate",
    "convert",
    "train",
    "evaluate",
    "recipe",
    "web",
    "worker",
    "create-account",
    "reset-password",
    "close-account",
    "backup",
    "restore",
)


class Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        module = cmd_name.replace("-", "_") if cmd_name in COMMANDS else "manage"
        command: click.Command = importlib.import_module(f"phytoscore.commands.{module}").command
        return command


@click.group(cls=Program)
@click.version_option(package_name="phytoscore")
def program() -> None:
    """Plan, score and report crop-protection trials.

    \b
    Example:
      phytoscore serve --demo

    Django's own commands, such as changepassword and dbshell, also work.
    """


def main() -> None:
    try:
        status = program.main(prog_name="phytoscore", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        status = 0
    except click.ClickException as error:
        click.echo(f"phytoscore: {error.format_message()}", err=True)
        status = error.exit_code
    except (InputError, OSError) as error:
        click.echo(f"phytoscore: {error}", err=True)
        status = 1
    except click.Abort:
        status = 130
    sys.exit(status)
