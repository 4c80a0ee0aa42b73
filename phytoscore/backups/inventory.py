"""What rows name, beside what storage holds. It is kept on disk, as there can be millions."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from phytoscore.backups.findings import LOST
from phytoscore.backups.folder import Entry

TABLES = """
CREATE TABLE files (name PRIMARY KEY, named, size, stamp) WITHOUT ROWID;
CREATE TABLE earlier (name PRIMARY KEY, size, sha256, stamp) WITHOUT ROWID;
"""
ITEMS = """
SELECT name, named, files.size, files.stamp, earlier.size, earlier.sha256, earlier.stamp
FROM files LEFT JOIN earlier USING (name) ORDER BY name
"""


@dataclass(frozen=True)
class Item:
    """`earlier` is a sound copy that a backup holds."""

    listed: Entry
    is_named: bool
    earlier: Entry | None


class Inventory:
    def __init__(self) -> None:
        # With no name, it is a private temporary file.
        self._database = sqlite3.connect("")
        self._database.executescript(TABLES)

    def close(self) -> None:
        self._database.close()

    def expect(self, names: Iterable[str]) -> None:
        """Call before `find`. A file is stored before its row, so none is then wrongly missed."""
        self._database.executemany(
            "INSERT OR IGNORE INTO files (name, named) VALUES (?, 1)", ((name,) for name in names)
        )

    def find(self, entries: Iterable[Entry]) -> None:
        self._database.executemany(
            "INSERT INTO files VALUES (?, 0, ?, ?)"
            " ON CONFLICT (name) DO UPDATE SET size = excluded.size, stamp = excluded.stamp",
            ((each.name, each.size, each.stamp) for each in entries),
        )

    def remember(self, entries: Iterable[Entry]) -> None:
        self._database.executemany(
            "INSERT OR REPLACE INTO earlier VALUES (?, ?, ?, ?)",
            ((each.name, each.size, each.sha256, each.stamp) for each in entries if not each.fault),
        )

    def total_bytes(self) -> int:
        return int(self._database.execute("SELECT total(size) FROM files").fetchone()[0])

    def __iter__(self) -> Iterator[Item]:
        for name, named, size, stamp, *earlier in self._database.execute(ITEMS):
            listed = Entry(name, fault=LOST) if size is None else Entry(name, size, stamp=stamp)
            yield Item(listed, bool(named), Entry(name, *earlier) if earlier[1] else None)
