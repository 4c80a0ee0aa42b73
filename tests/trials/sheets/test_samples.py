"""The files of other trial software, against what their README says that they hold."""

import io

import pytest

from trials.sheets.observations import Columns, read_observations
from trials.sheets.reading import read_sheet
from trials.sheets.telling import reading_json


@pytest.fixture
def read(shared):
    def reading(pattern):
        [path] = (shared / "sheets").glob(pattern)
        found = reading_json(read_sheet(path.read_bytes()))
        assert found["errors"] == []
        return found

    return reading


def counts(found):
    observed = sum(score["value"] is not None for score in found["scores"])
    return len(found["units"]), len(found["variables"]), observed


def by(key, records):
    return {record[key]: record for record in records}


def scores_of(unit, found):
    return by("variable", (score for score in found["scores"] if score["unit"] == unit))


def some(record, names):
    return tuple(record[name] for name in names.split())


def test_an_arm_shell(read):
    found = read("arm/*.xlsx")
    units, variables = by("id", found["units"]), by("id", found["variables"])
    assert counts(found) == (16, 6, 0)
    assert some(found["trials"][0], "name crop application_date") == (
        "AgQuest",
        "ALLSA",
        "2026-04-30",
    )
    assert list(variables) == ["3", "6", "7", "8", "9", "16"]
    assert [some(units[plot], "treatment_number block") for plot in ("201", "401")] == [
        (2, "2"),
        (3, "4"),
    ]
    assert some(variables["7"], "code unit part date") == ("PESINC", "%", "LEAF3", "2026-04-15")
    assert some(variables["9"], "code unit date") == (None, None, None)
    check, *_, banvel = found["treatments"]
    assert some(check, "name control") == ("", True)
    assert some(banvel["products"][0], "product rate rate_unit") == ("Banvel 720", 8, "% v/v")


def test_field_book_fields(read):
    found = read("*/field_sample.csv")
    units = by("id", found["units"])
    assert counts(found) == (200, 0, 0)
    assert units["13RPN00001"]["treatment"] == "Kharkof"
    assert some(units["13RPN00200"], "treatment row column") == ("NE99495", 10, 1)
    found = read("*/unique_id_formula.xlsx")
    ids = list(by("id", found["units"]))
    assert counts(found) == (50, 0, 0)
    assert (ids[0], ids[-1], len(by("block", found["units"]))) == (
        "25TEST010_0101",
        "25TEST010_1001",
        5,
    )


def test_merged_cells_are_reported_and_no_number_is_made_up(read):
    found = read("*/merged_cells.xlsx")
    assert counts(found) == (50, 0, 0)
    assert by("id", found["units"])["25TEST010_0402"]["plot"] is None
    assert {warning["row"] for warning in found["warnings"]} == {20}


def test_both_forms_of_trait_file(read):
    variables = read("*/trait_sample.trt")["variables"]
    named = by("name", variables)
    assert variables == read("*/trait_sample_json.trt")["variables"]
    assert len(named) == len(by("format", variables)) == 10
    assert named["height"]["format"] == "numeric"
    assert some(named["lodging"], "format minimum maximum") == ("percent", 0, 100)
    assert len(named["color"]["labels"]) == 12
    assert some(named["insect damage"], "format default") == ("boolean", "FALSE")


def test_field_book_exports(read):
    found = read("*/fieldbook_phenotype_file.csv")
    assert (counts(found), len(found["scores"])) == ((15, 2, 28), 30)
    first = scores_of("test_trial21", found)["dry matter content"]
    assert some(first, "value rater observed_at") == (42, "johndoe", "2016-01-07T12:08:24-05:00")
    assert [score["value"] for score in scores_of("test_trial26", found).values()] == [None, 0]
    found = read("*/fieldbook_phenotype_plants_file.csv")
    assert (counts(found), len(by("plot_id", found["units"]))) == ((6, 2, 10), 3)
    assert [s["value"] for s in scores_of("test_trial21_plant_2", found).values()] == [42, 0]


def test_a_field_book_table(read):
    found = read("*/*_table_curated.csv")
    assert (counts(found), len(by("plot", found["units"]))) == ((60, 6, 267), 20)
    scores, variables = (
        scores_of("B4I_2025_PM3D_AL_402_subplot_1", found),
        by("id", found["variables"]),
    )
    assert scores["Pea Plant Height - cm|timepoint 1"]["value"] == 27
    assert scores["Plant height - cm|timepoint 1"]["value"] == 28
    assert variables["CO_350:0005124"]["key"] not in scores


def test_breedbase_designs(read):
    found = read("*/trial_layout_example.xls")
    last = by("id", found["units"])["plot_name8"]
    assert counts(found) == (8, 0, 0)
    assert some(last, "treatment block row column") == ("test_accession4", "2", 4, 2)
    found = read("*/demo_multiple_trial_design.xlsx")
    trials = by("name", found["trials"])
    assert (counts(found), len(trials)) == ((20, 0, 0), 4)
    assert trials["199934HBEPR_cara"]["planting_date"] == "1999-06-04"
    unnamed, *dates = (warning["message"] for warning in found["warnings"])
    assert "Column Y has values but no header" in unnamed
    assert ["198667HBEPR_popa has 2" in message for message in dates] == [True, True]


def test_breedbase_phenotypes(read):
    found = read("*/upload_phenotypin_spreadsheet.xlsx")
    scores = scores_of("test_trial21", found)
    assert (counts(found), len(found["notes"])) == ((15, 4, 60), 2)
    assert some(scores["dry matter content"], "value observed_at") == (
        35,
        "2016-04-27T12:12:20-05:00",
    )
    assert scores["harvest index"]["value"] == 0.8
    found = read("*/upload_phenotypin_spreadsheet_plants.xlsx")
    assert (counts(found), len(by("plot", found["units"]))) == ((30, 2, 58), 15)
    assert [s["value"] for s in scores_of("test_trial215_plant_2", found).values()] == [39, 49]
    assert list(scores_of("test_trial25_plant_2", found)) == ["fresh root weight"]
    found = read("*/trial_phenotype_upload_file_simple.xlsx")
    assert counts(found) == (15, 5, 32)
    assert found["variables"][-1]["name"] == "CO_334:0000011"
    sprouts = [scores_of(f"test_trial2{n}", found)["sprout count"]["value"] for n in (5, 11)]
    assert sprouts == [None, 0]


def test_a_fieldhub_lattice(read):
    found = read("fieldhub/*.csv")
    units = by("id", found["units"])
    assert (counts(found), len(found["trials"])) == ((216, 0, 0), 2)
    assert some(units["1001"], "site treatment") == ("BAMBEY", "G-21")
    assert some(units["2236"], "site treatment row column") == ("KOLDA", "G-24", 6, 18)


def test_xls_percentages_are_read_as_shown(shared):
    data = (shared / "sheets/breedbase/trial_layout_example.xls").read_bytes()

    def values(data):
        table = read_observations(io.BytesIO(data), Columns("col_number", "accession_name"))
        return {each.value for each in table.observations}

    # Below the header: a cell's style and packed number, where each 1 becomes 15 hundredths.
    header, first, rest = data.partition(bytes.fromhex("bd00 3000 0100"))
    rest = rest.replace(bytes.fromhex("0f00 06000000"), bytes.fromhex("0f00 3f000000"))
    data = header + first + rest
    assert values(data) == {0.15, 2}
    # That style's number format, from General to 0%.
    data = data.replace(bytes.fromhex("1400 0000 a400 01"), bytes.fromhex("1400 0000 0900 01"))
    assert values(data) == {15, 200}
