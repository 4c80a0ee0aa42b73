"""`phytoscore reset-password`."""

from pathlib import Path

import click

from phytoscore.commands.options import data_option, json_option, print_json
from trials.errors import InputError


@click.command("reset-password")
@click.argument("username")
@click.option(
    "--link", is_flag=True, help="Change nothing, and print a link by which they choose their own."
)
@data_option
@json_option
def command(username: str, link: bool, data: Path | None, as_json: bool) -> None:
    """Give an account a new password, and print it.

    The account is signed out everywhere, and its API tokens are revoked.

    \b
    Example:
      phytoscore reset-password admin
    """
    from phytoscore.running.installation import Installation

    with Installation(data, create=False).attached():
        from django.conf import settings

        from frontend.views.passwords import reset_link
        from trials.selectors.people import account_named
        from trials.services.passwords import reset_password
        from trials.services.people import new_password

        user = account_named(username)
        if not user.is_active:
            raise InputError(f"The account “{user.username}” is closed.")
        if link and not settings.PUBLIC_URL:
            raise InputError("The server's address is not known. Set PHYTOSCORE_URL.")
        secret = reset_link(user) if link else new_password()
        if not link:
            reset_password(user=user, password=secret)
    if as_json:
        print_json({"username": user.username, "link" if link else "password": secret})
    elif link:
        click.echo(f"Give {user} this link, which works once and for an hour:\n{secret}")
    else:
        click.echo(f"The password of {user} is now {secret}")
