import io

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from tests.workbooks import shell


def choose(page, name, data):
    page.get_by_label("Choose a file").set_input_files(
        {"name": name, "mimeType": "", "buffer": data}
    )


@pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])
def test_a_shell_is_imported_scored_from_a_sheet_and_had_back(sign_in, look, phone):
    page = sign_in(phone=phone)
    status = page.locator("#status")
    page.goto("/trials/import/")
    look(page, "import-empty")
    choose(page, "H26.xlsx", shell())
    expect(status).to_have_text("Ready: 6 plots, 3 new assessments.")
    expect(page.get_by_label("Application date")).to_have_value("2026-05-01")
    look(page, "import-shell")
    page.get_by_role("button", name="Leave all out").click()
    for crop, told in (("Corn plant", "1 error"), ("ZEAMX", "Ready: 6 plots.")):
        expect(status).not_to_contain_text("assessments")
        page.get_by_label("Crop").fill(crop)
        page.keyboard.press("Enter")
        expect(status).to_contain_text(told)
    choose(page, "H26.xlsx", shell())
    expect(status).to_contain_text("3 new assessments")
    page.get_by_label("Title").fill(f"Maize {phone}")
    page.get_by_role("button", name="Create trial").click()
    expect(page.get_by_role("heading", name=f"Maize {phone}")).to_be_visible()

    page.get_by_role("link", name="Import scores").click()
    choose(page, "May.csv", b"Parzelle;Befall;Hoehe\n101;5;30\n102;7,5;31\n102;8;32\n999;1;1\n")
    expect(page.get_by_text("No column names the plot")).to_be_visible()
    page.get_by_label("Meaning of Parzelle").select_option("plot")
    expect(page.get_by_text("Row 5: the trial has no plot 999.")).to_be_visible()
    look(page, "import-errors")
    choose(page, "May.csv", b"Plot;Befall;Hoehe\n101;5;30\n102;7,5;31\n102;8,5;32\n")
    expect(status).to_contain_text("When was Befall assessed?")
    page.get_by_label("Assessment of Befall").select_option(index=3)
    page.get_by_label("A second score for a plot is").select_option("subsample")
    expect(status).to_contain_text("When was Hoehe assessed?")
    page.get_by_label("Date of Hoehe").fill("2026-05-20")
    page.keyboard.press("Enter")
    expect(status).to_have_text("Ready: 1 new assessment, 6 new scores.")
    look(page, "import-scores")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported May.csv")).to_be_visible()
    look(page, "import-done")

    page.get_by_role("link", name="All files").click()
    look(page, "files")
    with page.expect_download() as download:
        page.get_by_role("link", name="Filled in for ARM").click()
    sheet = load_workbook(io.BytesIO(download.value.path().read_bytes()))["Plot Data"]
    assert [sheet[cell].value for cell in ("C10", "D10", "D11")] == [None, 5, 8]
