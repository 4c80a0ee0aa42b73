import re
from dataclasses import replace

from tests.pdfs import pages_of
from trials.reports.pdf import report_pdf


def pages(report):
    return pages_of(report_pdf(report))


def test_every_page_is_numbered_and_marked_as_a_draft(make_report):
    texts = pages(make_report())
    assert len(texts) > 1
    for number, text in enumerate(texts, 1):
        assert "DRAFT" in text
        assert f"Page {number} of {len(texts)}" in text
        assert "simulated" not in text.lower()


def test_simulated_data_are_declared_on_every_page(make_report):
    texts = pages(make_report(rendered=True))
    assert "The photos and scores in this report are simulated." in texts[0]
    assert all("SIMULATED DATA" in text for text in texts)


def test_the_report_holds_results_corrections_and_provenance(make_report):
    report = make_report(assessments=1)
    assessment = replace(report.assessments[0], method_notes=("Runtime: bf16",))
    text = " ".join(pages(replace(report, assessments=(assessment,))))
    mean = assessment.analysis.means[0]
    assert f"{mean.treatment} {mean.n} {mean.mean:.1f} {mean.letters}" in text
    for expected in (
        "BBCH 09",
        "Runtime: bf16",
        "777",
        "Typing slip",
        "Flooded",
        report.audit_head,
    ):
        assert expected in text


def test_names_are_printed_as_typed_in_any_bundled_script(make_report):
    names = ("=1+1", "<b>", '#read("x")', "2,4-D", "*a* $x$ --", "Żółć", "Μάρτυρας", "Контроль")
    names += ("对照 대조", "l ha⁻¹")
    _, first, *later = pages(make_report(names, assessments=1))
    for name in names:
        assert name in first
        assert name in " ".join(later)


def test_a_character_that_no_font_has_is_printed_as_its_code(make_report):
    names = ("ไ\x01a\u200db", "中\u0301 \\u0001", "\ue000")
    pdf = report_pdf(make_report(names, assessments=1, title="ไ"))
    assert b"<pdfaid:part>2</pdfaid:part>" in pdf
    for printed in ("[U+0E44] ab", "中[U+0301] \\u0001", "[U+E000]"):
        assert printed in pages_of(pdf)[1]


def test_charts_print_names_that_need_several_fonts(make_report):
    names = ("Confidor ≥ 中文", "e\u0301 中\u0301 fl", "q\u0308 한국", "لا 中 ✔\ufe0f")
    assert report_pdf(make_report(names, assessments=1)).startswith(b"%PDF")


def test_a_mean_of_subsamples_is_printed_with_its_single_scores(make_report):
    report = make_report(assessments=1)
    _, score, *rest = report.assessments[0].scores
    scores = (replace(score, value=12.5), replace(score, id="3", subsample=3, value=0), *rest)
    texts = pages(replace(report, assessments=(replace(report.assessments[0], scores=scores),)))
    assert f"by rater {score.unit_label} 12.5, –, 0 " in " ".join(texts)


def test_a_wide_trial_loses_no_plot_from_the_map_or_the_data(make_report):
    report = make_report([f"Product {n}" for n in range(35)], assessments=7)
    before, data = " ".join(pages(report)[1:]).split("Plot data")
    for unit in report.units:
        assert f"{unit.label} Block {unit.block}" in before
        assert data.count(f" {unit.treatment_number} {unit.block} {unit.label} ") == 2


def test_an_unfinished_trial_says_what_is_missing(make_report):
    report = make_report(assessments=1, applications=(), people=())
    assert "No assessment is recorded." in " ".join(pages(replace(report, assessments=())))
    empty = replace(report.assessments[0], analysis=None, no_analysis="Too few.", plot_values={})
    assert "Not analysed. Too few." in " ".join(pages(replace(report, assessments=(empty,))))


def test_the_same_report_gives_the_same_bytes(make_report):
    assert report_pdf(make_report()) == report_pdf(make_report())


def test_a_greenhouse_report_speaks_of_pots_and_no_method_has_a_page_to_itself(make_report):
    for count in (4, 5, 6):
        report = make_report([f"Product {n}" for n in range(count)], assessments=1)
        texts = pages(replace(report, unit_kind="pot"))
        assert not re.findall(r".{30}\b[Pp]lots?\b", " ".join(texts))
        [with_method] = [text for text in texts if "Scored by" in text]
        assert "Residuals" in with_method
