"""`phytoscore restore`."""

from pathlib import Path

import click

from phytoscore.commands.options import FOLDER, data_option, json_option, stage_bar


@click.command("restore")
@click.argument("folder", type=FOLDER)
@click.option(
    "--mend",
    is_flag=True,
    help="Only put back lost or damaged files, in an installation that may be in use.",
)
@data_option
@json_option
def command(folder: Path, mend: bool, data: Path | None, as_json: bool) -> None:
    """Fill an empty installation from a backup, and bring it up to this release.

    FOLDER is a folder of backups, which stands for its latest, or one of the dated folders in it.
    All of the backup is checked first. An installation that has accounts or trials is refused.

    \b
    Example:
      phytoscore restore /mnt/backups/phytoscore --data ~/restored
    """
    from phytoscore.backups.findings import amount, counted
    from phytoscore.backups.folder import Backup
    from phytoscore.commands.reporting import report
    from phytoscore.running.installation import Installation

    backup = Backup(folder)
    with Installation(data, create=not mend).attached():
        from phytoscore.backups import restoring

        if mend:
            with stage_bar() as told:
                found = restoring.mend(backup, told)
            said = f"Put back {amount(found.copied_files, found.copied_bytes)}."
            return report(found, said, as_json, backup=str(backup.path))
        with stage_bar(restoring.STAGES) as told:
            trials, found = restoring.restore(backup, told)
        jobs = restoring.unfinished_jobs()
    said = (
        f"Restored {counted(trials, 'trial')} and {amount(found.files, found.bytes)}, "
        f"as of {backup.manifest.taken_at}.\n"
        "Everyone signs in again, with the password that they had then."
    )
    said += f"\nThe workers will take up {counted(jobs, 'unfinished job')}." * bool(jobs)
    return report(found, said, as_json, backup=str(backup.path), trials=trials, jobs=jobs)
