"""Files of outlines that a fuzzer made."""

import json

import pytest
from rasterio.crs import CRS

from imaging.vegetation.importing import read_outlines
from imaging.vegetation.outlines import Outline, as_geojson
from tests.imaging.vegetation.test_outlines import shapefile_of
from tests.surveys import geotiff
from trials.errors import InputError

CORNERS = [(500_000.1, 4_999_999.9), (500_000.3, 4_999_999.9), (500_000.3, 4_999_999.7)]
POTS = [Outline.of(f"NAME{n}", [(x + n / 2, y) for x, y in CORNERS]) for n in range(2)]
GEOJSON = json.dumps(as_geojson(POTS[:1], "EPSG:32632"))


@pytest.fixture
def names_in(tmp_path):
    (raster := tmp_path / "a.tif").write_bytes(geotiff(size=(100, 100)))
    return lambda files: [outline.name for outline in read_outlines(files, raster)]


def test_a_name_loses_what_could_not_be_stored(names_in):
    assert names_in({"a.json": GEOJSON.replace("NAME0", r"1\u0000a\ud800").encode()}) == ["1 a"]


def test_an_odd_type_is_named_on_one_line(names_in):
    with pytest.raises(InputError, match="is a Poly gon, not"):
        names_in({"a.json": GEOJSON.replace("Polygon", r"Poly\n\ud800gon").encode()})


def test_a_polygon_marked_as_deleted_is_left_out(names_in):
    files = shapefile_of(POTS, CRS.from_epsg(32632))
    files["Pots.DBF"] = files["Pots.DBF"].replace(b" NAME0", b"*NAME0")
    assert names_in(files) == ["NAME1"]


def test_a_system_that_cannot_be_written_again_is_refused(names_in):
    files = shapefile_of(POTS, CRS.from_epsg(32632))
    files["Pots.prj"] = files["Pots.prj"].replace(b'"Degree",0.0174532925199433', b'"None",0.0')
    with pytest.raises(InputError, match="not a known map projection"):
        names_in(files)


def test_an_endless_code_page_is_refused(names_in):
    with pytest.raises(InputError, match="damaged"):
        names_in(shapefile_of(POTS, CRS.from_epsg(32632)) | {"Pots.cpg": b"1" * 5000})
