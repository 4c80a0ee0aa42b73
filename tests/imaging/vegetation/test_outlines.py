import io
import json
import zipfile

import numpy as np
import pytest
import shapefile
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio.crs import CRS

from imaging.vegetation.grid import lay_grid
from imaging.vegetation.importing import files_beside, read_outlines
from imaging.vegetation.measuring import measure
from imaging.vegetation.outlines import Outline, as_geojson
from tests.gardens import WHOLE, painted, write
from trials.errors import InputError

SQUARE = [[0, 0], [0.1, 0], [0.1, 0.1], [0, 0.1], [0, 0]]


@pytest.fixture
def raster(tmp_path):
    return write(tmp_path / "pot.tif", painted())


def geojson(*properties, kind="Polygon", coordinates=(SQUARE,), **members):
    geometry = {"type": kind, "coordinates": coordinates}
    features = [{"type": "Feature", "properties": p, "geometry": geometry} for p in properties]
    content = {"type": "FeatureCollection", "features": features, **members}
    return {"pots.geojson": json.dumps(content).encode()}


def shapefile_of(outlines, crs):
    parts = {kind: io.BytesIO() for kind in ("shp", "shx", "dbf")}
    with shapefile.Writer(**parts) as writer:
        writer.field("PLOT_ID", "C")
        for outline in outlines:
            writer.poly([[*outline.ring, outline.ring[0]]])
            writer.record(outline.name)
    files = {f"Pots.{kind.upper()}": part.getvalue() for kind, part in parts.items()}
    return files | {"Pots.prj": crs.to_wkt(version="WKT1_ESRI").encode()}


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(1, 6), st.integers(1, 6), st.floats(0, 6.3), st.sampled_from([0, 4.5e6]))
def test_a_grid_has_pots_of_the_size_given_from_corner_to_corner(rows, columns, angle, origin):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    width, length = 0.45 * columns - 0.15, 0.5 * rows - 0.1
    corners = np.array([(0, 0), (width, 0), (width, length)]) @ turn + origin
    pots = lay_grid(corners.tolist(), rows=rows, columns=columns, size_m=(0.3, 0.4))
    assert [pot.name for pot in pots] == [str(n + 1) for n in range(rows * columns)]
    assert [pot.area for pot in pots] == pytest.approx([0.12] * len(pots))
    assert pots[0].xy[0] == pytest.approx(corners[0], abs=1e-6, rel=0)
    assert pots[-1].xy[2] == pytest.approx(corners[2], abs=1e-6, rel=0)


def test_a_grid_can_wind_stop_short_and_have_round_pots():
    corners = [(0, 0), (3, 0), (3, 2), (0, 2)]
    pots = lay_grid(corners, rows=2, columns=3, serpentine=True, count=5, round_pots=True)
    assert [pot.centre[0] for pot in pots] == pytest.approx([0.5, 1.5, 2.5, 2.5, 1.5])
    assert pots[0].area == pytest.approx(np.pi / 4, rel=0.01)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"corners": [(0, 0), (1, 0), (0, 1), (1, 1)]}, "corners cross"),
        ({"corners": [(0, 0), (1, 0)]}, "three or four"),
        ({"corners": [(0, 0), (1, 0), (1, float("nan"))]}, "not a list of points"),
        ({"size_m": (0.6, 0.3)}, "do not fit"),
        ({"rows": 10**6}, "1 to 10000 pots"),
        ({"count": 5}, "cannot hold 5"),
    ],
)
def test_an_impossible_grid_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        lay_grid(**{"corners": [(0, 0), (1, 0), (1, 1)], "rows": 2, "columns": 2} | change)


def test_outlines_are_read_back_as_they_were_exported(raster):
    outlines = [Outline.of(name, WHOLE.xy) for name in ("001", "1E5", "3-4", "Töpfe")]
    exported = json.dumps(as_geojson(outlines)).encode("utf-8-sig")
    assert read_outlines({"pots.json": exported}, raster) == outlines


def test_pots_are_named_by_the_field_that_tells_them_apart(raster):
    def names(*properties, field=None):
        return [pot.name for pot in read_outlines(geojson(*properties), raster, field=field)]

    assert names({"Plot": 1, "ID": 7.0}, {"Plot": 1, "ID": 8.0}) == ["7", "8"]
    assert names({"id": 1, "tag": "x"}, {"id": 2, "tag": "y"}, field="TAG") == ["x", "y"]
    assert names(None, {"block": 1}) == ["1", "2"]


def test_holes_are_left_out_and_further_parts_are_taken_in(raster):
    hole, island = (np.array(SQUARE) * 0.5 + 0.02).tolist(), (np.array(SQUARE) + 0.12).tolist()
    files = geojson({}, kind="MultiPolygon", coordinates=[[SQUARE, hole], [island]])
    [outline] = read_outlines(files, raster)
    assert outline.area == pytest.approx(0.0175)
    [pot] = measure(raster, [outline], method="none")
    assert pot.predictors["area"] == pytest.approx(17500, rel=0.002)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"pots.geojson": b"id,x,y"}, "neither GeoJSON nor a shapefile"),
        ({"pots.geojson": b"[" * 10**5}, "neither GeoJSON nor a shapefile"),
        ({"pots.zip": b"PK\x03\x04 cut"}, "ZIP file is damaged"),
        ({"pots.shp": b"x"}, r"\.dbf, which names the pots, is missing"),
        ({"pots.shp": b"x", "pots.dbf": b"x"}, "shapefile is damaged"),
        (geojson(), "has 0 polygons"),
        (geojson({"id": 1}, {"id": 1}), "2 outlines are named 1"),
        (geojson({"id": 1}, {"id": None}), "has no name"),
        (geojson({"id": 1}, kind="Point", coordinates=[0, 0]), "1 is a Point, not a polygon"),
        (geojson({"id": 1}, coordinates=[]), "has no corners"),
        (geojson({"id": 1}, coordinates=[[[0, 0], [1, 1], [2, 2]]]), "encloses nothing"),
        (geojson({}, crs={"properties": {"name": "pots.prj"}}), "not a known map projection"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(raster, files, message):
    with pytest.raises(InputError, match=message):
        read_outlines(files, raster)


def test_real_plots_land_in_one_place_from_any_system_and_format(shared, tmp_path):
    folder = shared / "photogrammetry/plots-ortho-dsm"
    raster = folder / "soy_ortho.tif"
    plots = read_outlines(files_beside(folder / "plots.geojson"), raster)
    degrees = read_outlines(files_beside(folder / "plots_wgs84.geojson"), raster)
    parts = shapefile_of(plots, CRS.from_epsg(32414))
    with zipfile.ZipFile(tmp_path / "pots.zip", "w") as archive:
        archive.writestr("__MACOSX/._Pots.SHP", b"")
        for name, data in parts.items():
            archive.writestr(f"export/{name}", data)
            (tmp_path / name).write_bytes(data)
    shapes = (read_outlines(files_beside(tmp_path / n), raster) for n in ("pots.zip", "Pots.SHP"))
    for others in (degrees, *shapes):
        assert [plot.name for plot in others] == [plot.name for plot in plots]
        assert (
            np.abs([a.centre - b.centre for a, b in zip(plots, others, strict=True)]).max() < 1e-3
        )

    # The same numbers on another datum are 19 m away.
    mistaken = read_outlines(shapefile_of(plots, CRS.from_epsg(32614)), raster)
    with pytest.raises(InputError, match="are off the orthomosaic"):
        measure(raster, mistaken)
