"""`phytoscore create-account`."""

from pathlib import Path

import click

from phytoscore.commands.options import data_option, json_option, print_json


@click.command("create-account")
@click.argument("username")
@click.option("--name", default="", help="The person's full name.")
@click.option("--email", default="", help="Where a link to reset the password would go.")
@click.option(
    "--organisation", help="It is created if it is new. Leave it out if there is only one."
)
@data_option
@json_option
def command(
    username: str, name: str, email: str, organisation: str | None, data: Path | None, as_json: bool
) -> None:
    """Create an account, such as a server's first, and print its password.

    \b
    Example:
      phytoscore create-account admin --email admin@example.org --organisation "Field station"
    """
    from phytoscore.running.installation import Installation

    with Installation(data, create=False).attached():
        from phytoscore.running.preparation import open_account

        user, password = open_account(username, name, email, organisation)
    if as_json:
        account = {"username": user.username, "organisation": user.organisation.name}
        print_json(account | {"password": password})
    else:
        click.echo(f"Created {user} in {user.organisation}, with the password {password}")
