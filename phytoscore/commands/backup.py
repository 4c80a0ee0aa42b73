"""`phytoscore backup`."""

from pathlib import Path

import click

from phytoscore.commands.options import OUT_FOLDER, data_option, json_option, stage_bar


@click.command("backup")
@click.argument("folder", type=OUT_FOLDER)
@click.option(
    "--recheck",
    is_flag=True,
    help="Also read the files that FOLDER already has, and replace any copy that has decayed.",
)
@data_option
@json_option
def command(folder: Path, recheck: bool, data: Path | None, as_json: bool) -> None:
    """Add a backup of the database and the files to FOLDER, while the server runs.

    Only the files that FOLDER does not yet have are copied. If storage has lost or damaged a file,
    the rest is backed up, the file is named, and the status is 1.

    \b
    Example:
      phytoscore backup /mnt/backups/phytoscore
    """
    from phytoscore.backups.findings import amount
    from phytoscore.commands.reporting import report
    from phytoscore.running.installation import Installation

    with Installation(data, create=False).attached():
        from phytoscore.backups.making import STAGES, back_up

        with stage_bar(STAGES) as told:
            made, found = back_up(folder.resolve(), told, recheck=recheck)
    said = (
        f"Backed up the database and {amount(found.files, found.bytes)} as {made}\n"
        f"New in the folder: {amount(found.copied_files, found.copied_bytes)}."
    )
    report(found, said, as_json, backup=str(made))
