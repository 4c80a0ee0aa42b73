"""`phytoscore serve`."""

import io
import os
import sys
from pathlib import Path

import click

from phytoscore.commands.options import FILE, data_option, json_option, print_json


@click.command("serve")
@data_option
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option(
    "--host",
    is_flag=False,
    flag_value="auto",
    metavar="[ADDRESS]",
    help="Serve the local network over HTTPS, at this machine's address or at the one given.",
)
@click.option("--cert", type=FILE, help="Your own certificate, with its chain, as PEM.")
@click.option("--key", type=FILE, help="Its private key, if that is a file of its own.")
@click.option("--demo", is_flag=True, help="Add three rendered trials, and open the browser.")
@json_option
def command(
    data: Path | None,
    port: int,
    host: str | None,
    cert: Path | None,
    key: Path | None,
    demo: bool,
    as_json: bool,
) -> None:
    """Run the database, the web server and the workers, until Ctrl-C.

    Without --host it listens on this machine only. With it, phones can join by a QR code.

    \b
    Examples:
      phytoscore serve --demo
      phytoscore serve --host
    """
    from phytoscore.environment import public_url
    from phytoscore.running.installation import Installation
    from phytoscore.running.network import LOOPBACK, place_of
    from phytoscore.running.supervisor import serve

    installation = Installation(data)
    place = place_of(host, cert, key, installation.folder)
    if demo and (place.address != LOOPBACK or public_url().startswith("https:")):
        click.echo("The demo is left out, since others can reach this server.", err=True)
        demo = False

    def announce(access: dict[str, str]) -> None:
        if as_json:
            print_json(access)
            return
        password = access.get("password", "(the one you chose)")
        click.echo(
            f"\nPhytoscore is ready at {access['url']}\n\n"
            f"  User name   {access['username']}\n"
            f"  Password    {password}\n"
            f"  Or sign in  {access['link']}\n"
            f"  Data        {access['data']}\n"
        )
        if "join" in access:
            _show_joining(access)
        click.echo("Stop it with Ctrl-C.")
        screen = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
        if demo and screen and sys.stdout.isatty():
            click.launch(access["link"])

    if sys.stderr.isatty():
        click.echo("Starting. The first start takes longer, as it sets up the database.", err=True)
    serve(installation, place=place, port=port, demo=demo, announce=announce)


def _show_joining(access: dict[str, str]) -> None:
    import segno

    click.echo(f"To join with a phone on this network, scan this or open {access['join']}\n")
    code = io.StringIO()
    segno.make_qr(access["join"]).terminal(code, compact=True)
    # White on black whatever the terminal's colours, since the blocks are the light modules.
    for line in code.getvalue().splitlines():
        click.secho(line, fg="bright_white", bg="black")
    if fingerprint := access.get("fingerprint"):
        click.echo(
            "\nThe phone must show this SHA-256 fingerprint for the certificate:\n\n"
            f"  {fingerprint[:47]}\n  {fingerprint[48:]}\n"
        )
