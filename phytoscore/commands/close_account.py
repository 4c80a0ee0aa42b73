"""`phytoscore close-account`."""

from pathlib import Path

import click

from phytoscore.commands.options import data_option, json_option, print_json


@click.command("close-account")
@click.argument("username")
@click.option("--reopen", is_flag=True, help="Open it again. It then needs `reset-password`.")
@data_option
@json_option
def command(username: str, reopen: bool, data: Path | None, as_json: bool) -> None:
    """Shut out someone who has left, from every trial at once.

    Their scores, signatures and roles stay on record.

    \b
    Example:
      phytoscore close-account rater-3
    """
    from phytoscore.running.installation import Installation

    with Installation(data, create=False).attached():
        from trials.selectors.people import account_named, managed_only_by
        from trials.services.people import close_account, reopen_account

        user = account_named(username)
        (reopen_account if reopen else close_account)(user)
        alone = [] if reopen else list(managed_only_by(user).values("id", "title"))
    if as_json:
        print_json({"username": user.username, "closed": not reopen, "without_manager": alone})
    elif reopen:
        click.echo(f"The account of {user} is open. Give it a password with reset-password.")
    else:
        click.echo(f"The account of {user} is closed.")
        for trial in alone:
            click.echo(f"Trial {trial['id']} has no other manager: {trial['title']}")
