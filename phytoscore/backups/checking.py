"""Check an installation: every stored file, and every trial against its audit trail."""

from collections.abc import Iterator
from contextlib import closing

from django.db.models import Exists, OuterRef

from phytoscore.backups import stored, tables
from phytoscore.backups.findings import LOST, Findings, Told
from phytoscore.backups.folder import Entry
from phytoscore.backups.inventory import Inventory, Item
from phytoscore.backups.named import named_files
from phytoscore.backups.pool import side_by_side
from phytoscore.backups.recorded import Comparison
from trials.models import Trial
from trials.selectors.audit import first_broken_entry

STAGES = ("trails", "files")


def check_installation(told: Told) -> tuple[int, Findings]:
    """The number of trials, and what is wrong. It changes nothing, and people can go on working."""
    found = Findings()
    with closing(Inventory()) as inventory:
        take_stock(inventory)
        trials = check_trails(found, told)
        for _, entry in read_all(inventory, found, told):
            if entry.fault:
                found.fault(entry.name, entry.fault)
    return trials, found


def take_stock(inventory: Inventory) -> None:
    with tables.snapshot():
        inventory.expect(named_files())
    inventory.find(stored.listing())


def read_all(inventory: Inventory, found: Findings, told: Told) -> Iterator[tuple[Item, Entry]]:
    total = max(inventory.total_bytes(), 1)
    for item, entry in side_by_side(lambda item: (item, stored.read(item.listed.name)), inventory):
        if item.is_named or entry.fault != LOST:
            found.count(entry.size)
            told("files", min(found.bytes / total, 1))
            yield item, entry


def check_trails(found: Findings, told: Told) -> int:
    trials, comparison = list(Trial.objects.only("title").order_by("id")), Comparison()
    for done, trial in enumerate(trials):
        told("trails", done / len(trials))
        for fault in _faults_of(trial, comparison):
            found.fault(f"trial {trial.pk} ({trial.title})", fault)
    return len(trials)


def _faults_of(trial: Trial, comparison: Comparison) -> Iterator[str]:
    if not trial.audit.exists():
        yield "has no audit trail"
    if broken := first_broken_entry(trial):
        yield f"has an audit trail that is broken at entry {broken}"
    signed = trial.audit.filter(number=OuterRef("audit_number"), hash=OuterRef("audit_head"))
    if trial.signatures.filter(~Exists(signed)).exists():
        yield "has another audit trail than the one that was signed"
    for noun, count in comparison.differences(trial).items():
        yield f"differs from its audit trail in {count} of its {noun}"
