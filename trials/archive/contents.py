"""Every file that a trial is exported as."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from trials.archive.checking import RECORD, TRAIL
from trials.archive.originals import LIST, Original, originals_table
from trials.archive.packing import Member, packed
from trials.reports import result_tables, tables
from trials.reports.chart_files import chart_files
from trials.reports.content import Report
from trials.reports.dictionary import dictionary_table
from trials.reports.pdf import report_pdf
from trials.sheets.writing import Table, csv_bytes, workbook_bytes

TABLES: dict[str, Callable[[Report], Table]] = {
    "treatments": result_tables.treatments_table,
    "assessments": result_tables.assessments_table,
    "scores": tables.scores_table,
    "plots": tables.plots_table,
    "exclusions": result_tables.exclusions_table,
    "means": tables.means_table,
    "anova": result_tables.anova_table,
    "areas": result_tables.areas_table,
    "doses": result_tables.doses_table,
    "agreement": result_tables.agreement_table,
}


@dataclass(frozen=True)
class Exports:
    """Each file is made when it is first asked for.

    `trail` gives the audit trail's lines up to the report's head, and `trail_in_words` its CSV.
    """

    report: Report
    trail: Callable[[], Iterable[bytes]]
    trail_in_words: Callable[[], bytes]
    originals: Sequence[Original] = ()
    _made: dict[str, bytes] = field(default_factory=dict, repr=False)

    def file(self, name: str) -> bytes:
        if name not in self._made:
            self._made[name] = self._make(name)
        return self._made[name]

    def _make(self, name: str) -> bytes:
        match name:
            case "report.pdf":
                return report_pdf(self.report)
            case "tables.xlsx":
                sheets = {each: self._table(each) for each in ("dictionary", *TABLES)}
                return workbook_bytes(sheets, self.report.generated)
            case "charts.zip":
                return b"".join(packed(Member(n, [data]) for n, data in self._charts.items()))
            case "archive.zip":
                return b"".join(packed(self._members()))
        return csv_bytes(*self._table(name.removesuffix(".csv")))

    def _table(self, name: str) -> Table:
        if name == "dictionary":
            headers = {each: self._table(each)[0] for each in (*TABLES, "originals")}
            return dictionary_table(headers)
        return originals_table(self.originals) if name == "originals" else TABLES[name](self.report)

    @cached_property
    def _charts(self) -> dict[str, bytes]:
        return chart_files(self.report)

    def _members(self) -> Iterator[Member]:
        for name in ("README.txt", "anova.R"):
            yield Member(name, [Path(__file__).with_name(name).read_bytes()])
        record = json.dumps(_record(self.report), ensure_ascii=False, indent=2)
        yield Member(RECORD, [record.encode(), b"\n"])
        names = "tables.xlsx", *(f"{name}.csv" for name in ("dictionary", *TABLES)), LIST
        # These two mostly wait for Typst, so the tables are written meanwhile.
        with ThreadPoolExecutor(2) as beside:
            report = beside.submit(self.file, "report.pdf")
            charts = beside.submit(lambda: self._charts)
            files, words = {name: self.file(name) for name in names}, self.trail_in_words()
        for name, data in {"report.pdf": report.result(), **files}.items():
            yield Member(name, [data])
        for name, data in charts.result().items():
            yield Member(f"charts/{name}", [data])
        yield Member("audit.csv", [words])
        yield Member(TRAIL, self.trail())


def _record(report: Report) -> dict[str, Any]:
    version = report.signed
    return {
        "title": report.title,
        "organisation": report.organisation,
        "simulated": report.rendered,
        "generated": report.generated.isoformat(),
        "software": f"Phytoscore {report.software_version}",
        "version": version and version.number,
        "signatures": [
            asdict(each) | {"signed_at": each.signed_at.isoformat(timespec="seconds")}
            for each in (version.signatures if version else ())
        ],
        "audit": {"entries": report.audit_entries, "head": report.audit_head},
    }
