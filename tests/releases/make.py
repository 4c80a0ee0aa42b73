"""Store a small installation of a release, which every later release must open.

    python -m tests.releases.make NAME [--source FOLDER]

FOLDER is a checkout of the release that fills it. The default is this one.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from tests.servers import clean_environment, reachable_folder, run

HERE = Path(__file__).resolve().parent


def make(target, source, room):
    data, backups, expected = room / "data", room / "backups", room / "expected.json"
    subprocess.run(
        [sys.executable, "-P", HERE / "fill.py", data, expected],
        env=clean_environment() | {"PYTHONPATH": str(source)},
        check=True,
    )
    made = run("backup", backups, "--data", data, "--json", cwd=HERE.parents[1])
    if made.returncode:
        sys.exit(made.stderr)
    with tarfile.open(target, "x:xz") as archive:
        for path in (expected, *sorted(backups.glob("[!.]*"))):
            archive.add(path, path.name)
    manifest = Path(json.loads(made.stdout)["backup"], "manifest.json")
    tables = json.loads(manifest.read_text())["tables"]
    empty = [table["name"] for table in tables if not table["rows"]]
    print(f"{target}: {target.stat().st_size // 1000} kB. Empty tables: {', '.join(empty)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("name")
    parser.add_argument("--source", type=Path, default=HERE.parents[1])
    given = parser.parse_args()
    if (target := HERE / f"{given.name}.tar.xz").exists():
        sys.exit(f"{target} exists, and a stored release is never made again.")
    room = reachable_folder()
    try:
        make(target, given.source.resolve(), room)
    finally:
        shutil.rmtree(room)
