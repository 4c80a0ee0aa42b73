"""Check an installation: every stored file, and every trial against its audit trail."""

from collections.abc import Iterator
from contextlib import closing

from django.db import connection
from django.db.models import Exists, OuterRef

from phytoscore.backups import stored, tables
from phytoscore.backups.findings import LOST, Findings, Told
from phytoscore.backups.folder import Entry
from phytoscore.backups.inventory import Inventory, Item
from phytoscore.backups.named import named_files
from phytoscore.backups.pool import side_by_side
from trials.models import Trial
from trials.selectors.audit import first_broken_entry

STAGES = ("trails", "files")
# An entry that is older than the column `text` has none.
UNRECORDED_SCORES = """
SELECT count(*) FROM (SELECT * FROM trials_score WHERE trial_id = %(trial)s) score
FULL JOIN (
    SELECT after FROM trials_auditentry
    WHERE trial_id = %(trial)s AND table_name = 'trials_score' AND action = 'insert'
) entry ON score.id = (after ->> 'id')::uuid
WHERE (assessment_id, unit_id, subsample, value, text, missing_reason, supersedes_id)
IS DISTINCT FROM (
    (after ->> 'assessment_id')::bigint, (after ->> 'unit_id')::bigint,
    (after ->> 'subsample')::int, (after ->> 'value')::float8, coalesce(after ->> 'text', ''),
    after ->> 'missing_reason', (after ->> 'supersedes_id')::uuid
)
"""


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
    trials = list(Trial.objects.only("title").order_by("id"))
    for done, trial in enumerate(trials):
        told("trails", done / len(trials))
        for fault in _faults_of(trial):
            found.fault(f"trial {trial.pk} ({trial.title})", fault)
    return len(trials)


def _faults_of(trial: Trial) -> Iterator[str]:
    if not trial.audit.exists():
        yield "has no audit trail"
    if broken := first_broken_entry(trial):
        yield f"has an audit trail that is broken at entry {broken}"
    signed = trial.audit.filter(number=OuterRef("audit_number"), hash=OuterRef("audit_head"))
    if trial.signatures.filter(~Exists(signed)).exists():
        yield "has another audit trail than the one that was signed"
    with connection.cursor() as cursor:
        cursor.execute(UNRECORDED_SCORES, {"trial": trial.pk})
        if differing := cursor.fetchone()[0]:
            yield f"differs from its audit trail in {differing} of its scores"
