"""`phytoscore verify`: check an installation, a backup, or a trial's archive."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import click

from phytoscore.backups.findings import amount, counted, in_a_line, plain
from phytoscore.commands.options import data_option, json_option, print_json, stage_bar
from phytoscore.commands.reporting import report
from trials.archive.checking import TRAIL, Problem, Verdict, check, check_trail
from trials.errors import InputError


@click.command("verify")
@click.argument("path", type=click.Path(exists=True, path_type=Path), required=False)
@click.option(
    "--head", metavar="HASH", help="The audit trail's head, from a report that you trust."
)
@data_option
@json_option
def command(path: Path | None, head: str | None, data: Path | None, as_json: bool) -> None:
    """Check that nothing has changed in an installation, a backup or a trial's archive.

    With no PATH, it reads every stored file of the installation and every trial's audit trail,
    while the server runs. PATH can be a folder of backups, an archive, or an audit trail ending
    in .jsonl, and then needs no server or database.

    Every file must have its hash, an audit trail must be an unbroken chain, and the scores and
    signatures must be those that it records. Otherwise the status is 1, and each fault is named.

    \b
    Example:
      phytoscore verify
      phytoscore verify /mnt/backups/phytoscore
      phytoscore verify flea-beetle-v1-archive.zip
    """
    if path and not path.is_dir():
        _verify_archive(path, head, as_json)
    elif head is not None:
        raise InputError("--head is for a trial's archive or audit trail.")
    elif path:
        _verify_backup(path, as_json)
    else:
        _verify_installation(data, as_json)


def _verify_installation(data: Path | None, as_json: bool) -> None:
    from phytoscore.running.installation import Installation

    with Installation(data, create=False).attached():
        from phytoscore.backups.checking import STAGES, check_installation

        with stage_bar(STAGES) as told:
            trials, found = check_installation(told)
    said = f"Intact: {amount(found.files, found.bytes)}, and {counted(trials, 'audit trail')}."
    report(found, "" if found.faults else said, as_json, trials=trials)


def _verify_backup(folder: Path, as_json: bool) -> None:
    from phytoscore.backups.folder import Backup

    backup = Backup(folder)
    with stage_bar() as told:
        found = backup.check(told)
    if not found.faults:
        backup.note_gaps(found)
    said = f"Intact: the database and {amount(found.files, found.bytes)} in {backup.path}"
    report(found, "" if found.faults else said, as_json, backup=str(backup.path))


def _verify_archive(archive: Path, head: str | None, as_json: bool) -> None:
    is_trail = archive.suffix.lower() == ".jsonl"
    with stage_bar() as told:
        verdict = check_trail(archive) if is_trail else check(archive, partial(told, "checking"))
    if head is not None and verdict.record:
        own = verdict.record["audit"]["head"]
        if "".join(head.lower().split()) != own:
            verdict = replace(verdict, problems=(Problem(TRAIL, f"has another head, {own}"),))
    if as_json:
        print_json({"intact": not verdict.problems, **asdict(verdict)})
    if verdict.problems:
        raise InputError(in_a_line(verdict.problems, len(verdict.problems)))
    if not as_json:
        click.echo("\n".join(map(plain, (_of_trail if is_trail else _of_archive)(verdict))))


def _of_trail(verdict: Verdict) -> Iterator[str]:
    audit = verdict.record["audit"]
    yield f"The chain holds through {audit['entries']} entries."
    yield f"Audit trail head: {audit['head']}"
    yield "Only the head shows a change to the last entry, or that later ones were cut off."


def _of_archive(verdict: Verdict) -> Iterator[str]:
    record = verdict.record
    yield f"Intact: {verdict.files} files, and {record['audit']['entries']} audit entries."
    if verdict.repacked:
        yield "Another program has zipped the files again."
    yield f"Trial: {record.get('title')} ({record.get('organisation')})"
    signatures = record.get("signatures")
    yield f"Version {record.get('version')}" if signatures else "DRAFT: nobody has signed it."
    for each in signatures or ():
        yield f"Signed by {each.get('name')} at {each.get('signed_at')}: {each.get('meaning')}"
    yield f"Audit trail head: {record['audit']['head']}"
    yield f"Archive SHA-256: {verdict.sha256}"
