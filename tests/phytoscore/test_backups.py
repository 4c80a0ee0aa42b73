import errno
import gzip
import json
import re
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection, transaction
from django.db.models import FileField
from moto import mock_aws

from imaging.services.photos import add_photo
from models_ml.models import Dataset, ModelVersion, Validation
from models_ml.studio.store import keep
from phytoscore.backups import making, restoring, stored, tables
from phytoscore.backups.checking import check_installation
from phytoscore.backups.folder import Backup, hash_of, latest_in
from phytoscore.backups.named import KEEPERS
from phytoscore.commands import verify
from tests.pictures import plain_jpeg
from trials.errors import InputError
from trials.models import Organisation, Score, Signature, User, Version
from trials.services.assessments import add_assessment, remove_assessment
from trials.services.scores import Entry, record_scores

ROOT = Path(__file__).resolve().parents[2]
# Each of these stores or deletes files that `KEEPERS` names, or that are only passing through.
STORING = {
    *(f"imaging/services/{name}.py" for name in ("parts", "photos", "pots", "rating_photos")),
    *("imaging/services/survey_files.py", "trials/services/files.py"),
    *(f"models_ml/services/{name}.py" for name in ("datasets", "removing", "training")),
    *("models_ml/studio/store.py", "phytoscore/backups/restoring.py"),
}
WITH_NO_FILE = {"trials_apitoken", "trials_invitation"}


def quiet(stage, share):
    pass


def sql(query):
    with connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def without_triggers():
    sql("SET CONSTRAINTS ALL IMMEDIATE; SET session_replication_role = replica")
    yield
    sql("SET session_replication_role = origin; SET CONSTRAINTS ALL DEFERRED")


def empty_the_database():
    with without_triggers():
        for name in tables.kept_tables():
            sql(f"DELETE FROM {name}")


def everything():
    rows = {t: sql(f"SELECT t::text FROM {t} t ORDER BY 1") for t in tables.kept_tables()}
    return rows, {each.name: stored.read(each.name).sha256 for each in stored.listing()}


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def faults(found):
    return {problem.file: problem.fault for problem in found.problems}


@pytest.fixture
def photo(people, assessment, photo_set):
    entries = [Entry("101", 0.1 + 0.2, note="a\tb\n\\N 北"), Entry("102", missing_reason="Hail")]
    record_scores(user=people.rater, assessment=assessment, entries=entries)
    return add_photo(user=people.manager, photo_set=photo_set, name="101", data=plain_jpeg())[0]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "backups"


@pytest.fixture
def backup(photo, folder):
    return Backup(making.back_up(folder, quiet)[0])


def test_all_comes_back_through_a_bucket_with_its_triggers(
    client, people, trial, photo, folder, settings, tmp_path, monkeypatch
):
    manage = {"user": people.manager}
    removed = add_assessment(**manage, trial=trial, variable="count", date=trial.today())
    last_id = removed.pk
    remove_assessment(**manage, assessment=removed)
    client.force_login(people.rater)
    for name in ("of/a/later/release", "parts/1-abc", "probe"):
        default_storage.save(name, ContentFile(b"?"))
    before = everything()
    assert len(before[1]) == 4
    making.back_up(folder, quiet)

    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "for tests")
    monkeypatch.delenv("AWS_ENDPOINT_URL", raising=False)
    options = {"bucket_name": "restored", "region_name": "us-east-1"}
    with mock_aws():
        bucket = {"BACKEND": "trials.bucket.Bucket", "OPTIONS": options}
        settings.STORAGES = settings.STORAGES | {"default": bucket}
        empty_the_database()
        sql("SELECT setval(pg_get_serial_sequence('trials_assessment', 'id'), 1)")
        trials, found = restoring.restore(Backup(folder), quiet)
        assert (trials, found.copied_files, found.faults) == (1, 4, 0)
        assert everything() == before
        again = Backup(making.back_up(tmp_path / "of the bucket", quiet)[0])
        default_storage.delete(photo.asset.file.name)
        assert faults(check_installation(quiet)[1]) == {photo.asset.file.name: "is lost"}
    assert {entry.name: entry.sha256 for entry in again.entries()} == before[1]
    assert "django_session" not in {table.name for table in again.manifest.tables}

    entries = trial.audit.count()
    assert add_assessment(**manage, trial=trial, variable="count", date=trial.today()).pk > last_id
    assert trial.audit.count() > entries
    with pytest.raises(DatabaseError, match="Cannot"), transaction.atomic():
        Score.objects.update(value=1)


def test_what_is_committed_meanwhile_is_in_no_table(django_db_setup, django_db_blocker, folder):
    def write():
        station = Organisation.objects.create(name="Meanwhile")
        User.objects.create(username="meanwhile", organisation=station)
        connection.close()

    def told(stage, share):
        if stage == "database" and share == 0:
            pool.submit(write).result(60)

    with django_db_blocker.unblock(), ThreadPoolExecutor(1) as pool:
        try:
            made = Backup(making.back_up(folder, told)[0])
        finally:
            assert User.objects.all().delete()[0] == Organisation.objects.all().delete()[0] == 1
    rows = {table.name: table.rows for table in made.manifest.tables}
    assert rows["trials_user"] == rows["trials_organisation"] == 0


def test_a_second_backup_reads_only_what_is_new(people, photo, backup, folder, monkeypatch):
    new = add_photo(user=people.manager, photo_set=photo.photo_set, name="102", data=plain_jpeg(1))
    read, names = stored.read, []
    monkeypatch.setattr(stored, "read", lambda name, to: names.append(name) or read(name, to))
    made, found = making.back_up(folder, quiet)
    assert [name.startswith(new[0].asset.file.name) for name in names] == [True] * 3
    shutil.rmtree(backup.path)
    assert (found.files, Backup(folder).path, Backup(folder).check(quiet).faults) == (6, made, 0)
    assert not any(stat.S_IMODE(p.stat().st_mode) & 0o077 for p in (folder, *folder.rglob("*")))


def test_an_interrupted_backup_is_none_and_two_do_not_run_at_once(photo, folder, tmp_path):
    def told(stage, share):
        if stage == "files":
            with pytest.raises(InputError, match="Another backup"):
                making.back_up(folder, quiet)
            shutil.copytree(folder / ".unfinished/tables", tmp_path / "as killed/tables")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        making.back_up(folder, told)
    (tmp_path / "as killed").rename(folder / ".unfinished")
    for path in (folder, folder / ".unfinished"):
        with pytest.raises(InputError, match="no finished backup"):
            Backup(path)
    assert making.back_up(folder, quiet)[0] == latest_in(folder)
    assert not (folder / ".unfinished").exists()


def test_backups_need_a_folder_of_their_own(photo, tmp_path):
    with pytest.raises(InputError, match="holds other files"):
        making.back_up(tmp_path, quiet)
    with pytest.raises(InputError, match="among the stored files"):
        making.back_up(tmp_path / "files/backups", quiet)


def test_any_damage_to_a_backup_is_named_and_nothing_is_restored(backup, folder, tmp_path):
    def verified():
        return CliRunner().invoke(verify.command, [str(folder)])

    assert "Intact: the database and 3 files" in verified().output
    with pytest.raises(InputError, match="never overwrites"):
        restoring.restore(backup, quiet)
    empty_the_database()
    shutil.rmtree(tmp_path / "files")
    own = ("manifest.json", "files.jsonl.gz", "tables/trials_score.tsv.gz")
    for path in (*(backup.path / name for name in own), backup.copy_of(next(backup.entries()))):
        original = path.read_bytes()
        for damage in (flip, Path.unlink):
            damage(path)
            assert path.name in str(verified().exception)
            with pytest.raises(InputError, match=path.name):
                restoring.restore(Backup(folder), quiet)
        path.write_bytes(original)
    assert not User.objects.exists()
    assert not (tmp_path / "files").exists()


def test_a_newer_backup_or_a_name_outside_storage_is_refused(backup):
    def rewritten(name, content):
        path, sums = backup.path / name, backup.path / "SHA256SUMS"
        old = hash_of(path)
        path.write_bytes(content)
        sums.write_text(sums.read_text().replace(old, hash_of(path)))
        return Backup(backup.path)

    empty_the_database()
    entry = vars(next(backup.entries())) | {"name": "../outside"}
    with pytest.raises(InputError, match=r"files\.jsonl\.gz is damaged"):
        restoring.restore(
            rewritten("files.jsonl.gz", gzip.compress(json.dumps(entry).encode())), quiet
        )
    manifest = json.loads((backup.path / "manifest.json").read_text())
    manifest["migrations"].append("trials.9999_later")
    with pytest.raises(InputError, match=r"newer release.*9999_later"):
        restoring.restore(rewritten("manifest.json", json.dumps(manifest).encode()), quiet)
    with pytest.raises(InputError, match="newer release"):
        rewritten("manifest.json", b'{"format": 2}')


def test_files_that_storage_lost_are_named_kept_from_earlier_and_mended(
    photo, backup, folder, tmp_path
):
    before = everything()[1]
    original, large, small = (tmp_path / "files" / name for name in sorted(before))
    flip(original)
    large.write_bytes(large.read_bytes()[:-200])
    small.unlink()
    expected = dict(zip(sorted(before), ["is damaged", "is damaged", "is lost"], strict=True))
    assert faults(check_installation(quiet)[1]) == expected

    elsewhere, found = making.back_up(tmp_path / "elsewhere", quiet)
    assert faults(found) == expected
    assert "when the backup" in str(CliRunner().invoke(verify.command, [str(elsewhere)]).exception)
    assert restoring.mend(Backup(elsewhere), quiet).faults == 3

    assert making.back_up(folder, quiet)[1].faults == 3
    assert restoring.mend(Backup(folder), quiet).copied_files == 3
    assert everything()[1] == before


def test_a_bad_sector_keeps_no_other_file_out_but_storage_that_is_away_stops_all(
    photo, folder, monkeypatch
):
    def failing(name):
        if name == photo.asset.file.name:
            raise OSError(number, "Failed")
        return opened(name)

    opened, number = stored._opened, errno.EIO
    monkeypatch.setattr(stored, "_opened", failing)
    made, found = making.back_up(folder, quiet)
    assert (found.files, faults(found)) == (2, {photo.asset.file.name: "cannot be read"})
    number = errno.ESTALE
    with pytest.raises(OSError, match="Failed"):
        making.back_up(folder, quiet)
    assert latest_in(folder) == made


def test_the_last_backup_is_the_latest_though_the_clock_was_ahead_once(backup, folder):
    backup.path.rename(folder / "2099-01-01T000000Z")
    assert making.back_up(folder, quiet)[0] == latest_in(folder)


def test_an_organisations_files_are_kept_and_missed(people, folder):
    own = {"organisation": people.manager.organisation, "created_by": people.manager}
    archive, example, weights, worst = (keep(own["organisation"].pk, b"%d" % n) for n in range(4))
    dataset = Dataset.objects.create(
        **own, sha256=archive, size=1, summary={}, marks={}, pictures=[{"sha256": example}]
    )
    version = ModelVersion.objects.create(**own, files={"model.onnx": weights}, card={})
    Validation.objects.create(
        version=version, dataset=dataset, diagnostics={}, learnt=0, pictures=[{"sha256": worst}]
    )
    names = [entry.name for entry in Backup(making.back_up(folder, quiet)[0]).entries()]
    for name in names:
        default_storage.delete(name)
    assert len(names) == 4
    assert faults(check_installation(quiet)[1]) == dict.fromkeys(names, "is lost")


def test_rechecking_replaces_a_decayed_copy(backup, folder):
    flip(backup.copy_of(next(backup.entries())))
    assert making.back_up(folder, quiet, recheck=True)[1].copied_files == 1
    assert backup.check(quiet).faults == 0


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ("UPDATE trials_auditentry SET actor = 'x' WHERE number = 3", "broken at entry 3"),
        ("UPDATE trials_score SET value = 0.3 WHERE value > 0", "in 1 of its scores"),
        ("DELETE FROM trials_score", "in 2 of its scores"),
        ("UPDATE trials_score SET note = ''", "in 1 of its scores"),
        (
            "UPDATE trials_unit SET treatment_id = (SELECT max(treatment_id) FROM trials_unit)",
            "4 of its units",
        ),
        ("UPDATE trials_trial SET objective = ''", "in 1 of its trials"),
        ("DELETE FROM trials_auditentry WHERE table_name = 'trials_signature'", "its signatures"),
        ("UPDATE trials_signature SET audit_head = 'x'", "than the one that was signed"),
    ],
)
def test_verify_finds_a_change_behind_the_triggers(people, trial, photo, change, fault):
    head = trial.audit.values("number", "hash").last()
    signed = {"trial": trial, "audit_number": head["number"], "audit_head": head["hash"]}
    version = Version.objects.create(**signed, number=1, scores=2, team=[])
    Signature.objects.create(**signed, version=version, signer=people.manager)
    sql("SET LOCAL TIME ZONE 'Asia/Kolkata'")
    assert check_installation(quiet)[1].faults == 0
    with without_triggers():
        sql(change)
    found = check_installation(quiet)[1].problems
    assert {each.file for each in found} == {f"trial {trial.pk} (Flea beetle)"}
    assert any(fault in each.fault for each in found)


def test_no_table_or_file_is_kept_where_a_backup_would_miss_it(db, settings):
    """If this fails, name the new files in phytoscore/backups/named.py, and then list them here."""
    assert set(connection.introspection.table_names()) == set(tables.own_tables())
    assert set(settings.STORAGES) == {"default", "staticfiles"}
    named = {keeper.model._meta.db_table for keeper in KEEPERS}
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            if isinstance(field, FileField):
                assert field.storage is default_storage, field
            elif field.is_relation or not re.search("(sha256|file|path|picture)s?$", field.name):
                continue
            assert model._meta.db_table in named | WITH_NO_FILE, field
    storing = {
        str(path.relative_to(ROOT))
        for package in ("phytoscore", "frontend", "models_ml", "imaging", "trials")
        for path in (ROOT / package).rglob("*.py")
        if re.search(r"(storage|\]|\.file)\.(save|delete)\(", path.read_text())
    }
    assert storing == STORING
