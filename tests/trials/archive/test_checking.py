import hashlib
import json
import os
import tracemalloc
import zipfile

import pytest
from click.testing import CliRunner

from phytoscore.commands.verify import command
from trials.archive.checking import check, check_trail
from trials.archive.packing import Member, packed
from trials.errors import InputError

SIGNATURE = {"name": "Ann", "statement": "It is true.", "signed_at": "2026-09-01T10:00:00+00:00"}


def files_of(score=5, last="trials_unit"):
    head, trail = "", b""
    for number, table in enumerate(("trials_trial", "trials_score", last), 1):
        after = {"id": "s1", "value": score, **SIGNATURE}
        line = json.dumps([head, 1, number, "now", "me", table, "insert", None, after, ""]).encode()
        head, trail = hashlib.sha256(line).hexdigest(), trail + line + b"\n"
    return {
        "record.json": json.dumps({"audit": {"entries": 3, "head": head}}).encode(),
        "scores.csv": b"score_id,value\r\ns1,%d\r\n" % score,
        "audit.jsonl": trail,
    }


@pytest.fixture
def pack(tmp_path):
    def written(files, **options):
        members = (Member(name, [data]) for name, data in files.items())
        (tmp_path / "a.zip").write_bytes(b"".join(packed(members, **options)))
        return tmp_path / "a.zip"

    return written


def faulty(path):
    try:
        return [problem.file for problem in check(path).problems]
    except InputError:
        return [path.name]


@pytest.mark.parametrize("compress", [True, False])
def test_any_changed_byte_is_found_and_one_in_a_file_names_that_file(pack, compress):
    path = pack(files_of(), compress=compress)
    whole, owners = path.read_bytes(), {}
    assert faulty(path) == []
    for each in zipfile.ZipFile(path).infolist():
        start = each.header_offset + 30 + len(each.filename)
        packed_bytes = range(each.header_offset, start + each.compress_size)
        owners |= dict.fromkeys(packed_bytes, each.filename)
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        found = faulty(path)
        assert found, at
        assert at not in owners or found == [owners[at]], at


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({}, []),
        ({"scores.csv": b"score_id,value\r\ns1,6\r\n"}, ["scores.csv"]),
        ({"scores.csv": None}, ["scores.csv"]),
        ({"extra.txt": b""}, ["extra.txt"]),
        ({zipfile.ZipInfo(""): b""}, [""]),
        ({"manifest.sha256": None}, ["manifest.sha256"]),
    ],
)
def test_an_archive_that_was_zipped_again_is_judged_by_its_files(pack, change, named):
    with zipfile.ZipFile(path := pack(files_of())) as archive:
        files = {name: archive.read(name) for name in archive.namelist()} | change
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            if data is not None:
                archive.writestr(name, data)
    assert faulty(path) == named


def test_a_new_manifest_hides_no_change_to_a_score_or_to_the_trail(pack):
    files, other = files_of(), files_of(6)
    trail = files["audit.jsonl"]
    assert faulty(pack(files | {"scores.csv": other["scores.csv"]})) == ["scores.csv"]
    assert faulty(pack(files | {"scores.csv": b"score_id,value\r\n"})) == ["scores.csv"]
    for changed in (
        other["audit.jsonl"],
        trail.replace(b'"me"', b'"he"', 1),
        b"".join(trail.splitlines(keepends=True)[:-1]),
    ):
        assert faulty(pack(files | {"audit.jsonl": changed})) == ["audit.jsonl"]


@pytest.mark.parametrize(
    ("last", "claimed", "named"),
    [
        ("trials_signature", [SIGNATURE], []),
        ("trials_signature", [SIGNATURE | {"name": "Bob"}], ["record.json"]),
        ("trials_signature", [SIGNATURE | {"signed_at": "2026-09-01T12:00:00+02:00"}], []),
        ("trials_signature", [SIGNATURE | {"signed_at": "2026-08-01T10:00:00Z"}], ["record.json"]),
        ("trials_signature", [], ["record.json"]),
        ("trials_unit", [SIGNATURE], ["record.json"]),
        ("trials_unit", ["Ann"], ["record.json"]),
        ("trials_unit", 5, ["record.json"]),
    ],
)
def test_the_signers_must_be_those_of_the_trail(pack, last, claimed, named):
    files = files_of(last=last)
    record = json.dumps(json.loads(files["record.json"]) | {"signatures": claimed})
    assert faulty(pack(files | {"record.json": record.encode()})) == named


def test_a_file_that_would_unpack_without_bounds_is_not_read(pack, monkeypatch):
    monkeypatch.setattr("trials.archive.checking.FREELY_UNPACKED_BYTES", 2**20)
    assert faulty(pack(files_of() | {"zeros": bytes(2**19)})) == []
    assert faulty(pack(files_of() | {"zeros": bytes(2**21)})) == ["zeros"]
    assert faulty(pack(files_of() | {"zeros": bytes(2**21)}, compress=False)) == []

    with zipfile.ZipFile(path := pack(files_of()), "a") as archive:
        archive.writestr("zeros", bytes(99), zipfile.ZIP_BZIP2)
    [problem] = check(path).problems
    assert (problem.file, "Deflate" in problem.fault) == ("zeros", True)


def test_a_trail_that_was_made_anew_is_found_by_the_head(pack):
    head = json.loads(files_of()["record.json"])["audit"]["head"]
    run = CliRunner().invoke(command, [str(pack(files_of())), "--head", head, "--json"])
    assert (run.exit_code, json.loads(run.stdout)["intact"]) == (0, True)
    run = CliRunner().invoke(command, [str(pack(files_of(6))), "--head", head])
    assert "audit.jsonl has another head" in str(run.exception)


def test_a_trail_is_checked_by_itself_too(tmp_path):
    path, trail = tmp_path / "audit.jsonl", files_of()["audit.jsonl"]
    path.write_bytes(trail)
    assert check_trail(path).record["audit"]["entries"] == 3
    path.write_bytes(trail.replace(b'"me"', b'"he"', 1))
    assert "between entries 1 and 2" in check_trail(path).problems[0].fault


def test_large_files_are_packed_in_flat_memory():
    chunk = os.urandom(2**20)
    tracemalloc.start()
    size = sum(map(len, packed([Member("a", [chunk] * 40)], compress=False)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert size > 40 * 2**20 > 8 * peak
