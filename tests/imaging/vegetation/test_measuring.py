import json

import numpy as np
import pytest
from rasterio import Affine

from imaging.vegetation.importing import files_beside, read_outlines
from imaging.vegetation.labels import describe
from imaging.vegetation.measuring import measure, measure_photo
from imaging.vegetation.outlines import Outline
from tests.benches import overhead_bench
from tests.gardens import PLACED, PLACES, WHOLE, as_photo, discs, painted, write, write_dsm
from trials.errors import InputError

LEAVES = discs(PLACES)
FAR = Outline.of("far", WHOLE.xy + 5)


@pytest.fixture
def raster(tmp_path):
    return write(tmp_path / "pot.tif", painted((LEAVES, "green")), nodata=0)


def test_predictors_are_those_of_the_plants_and_height_is_over_the_soil(raster, tmp_path):
    [pot] = measure(raster, [WHOLE], dsm=write_dsm(tmp_path / "dsm.tif", discs(PLACES, 13)))
    expected = {
        "red_mean": 0.06,
        "green_mean": 0.15,
        "nir_mean": 0.5,
        "ndvi_mean": 0.44 / 0.56,
        "savi_mean": 1.5 * 0.44 / 1.06,
        "area": LEAVES.sum(),
        "leaf_width": 20,
        "volume": LEAVES.sum() * 50 / 1000,
    }
    assert {name: pot.predictors[name] for name in expected} == pytest.approx(expected, rel=0.1)
    assert pot.predictors["height_mean"] == pytest.approx(50)
    assert (pot.predictors["count"], pot.reason, pot.notes) == (9, "", ())
    assert json.loads(json.dumps(pot.predictors)) == pot.predictors
    assert all(describe(name)[0] != name for name in pot.predictors)


def test_a_coarser_terrain_model_replaces_the_soil(raster, tmp_path):
    dsm = write_dsm(tmp_path / "dsm.tif", discs(PLACES, 13))
    terrain = np.full((24, 24), 0.78, np.float32)
    dtm = write(tmp_path / "dtm.tif", terrain, ["height"], PLACED @ Affine.scale(10))
    [pot] = measure(raster, [WHOLE], dsm=dsm, dtm=dtm)
    assert pot.predictors["height_mean"] == pytest.approx(70, abs=0.01)


def test_an_empty_pot_is_a_result(tmp_path):
    dsm = write_dsm(tmp_path / "dsm.tif", discs([]))
    [pot] = measure(write(tmp_path / "pot.tif", painted()), [WHOLE], dsm=dsm)
    given = {name: value for name, value in pot.predictors.items() if value is not None}
    assert given == {"area": 0, "cover": 0, "count": 0, "volume": 0}
    assert (pot.reason, pot.notes) == ("", ())


def test_pots_that_the_orthomosaic_does_not_cover_get_a_reason_and_no_value(tmp_path):
    light = painted((LEAVES, "green"))
    light[:, :60] = 0
    east = Outline.of("east", [(0.08, 0), (0.24, 0), (0.24, 0.24), (0.08, 0.24)])
    raster = write(tmp_path / "pot.tif", light, nodata=0)
    holed, off, whole = measure(raster, [WHOLE, FAR, east])
    assert "covers only 76%" in holed.reason
    assert "off the orthomosaic" in off.reason
    assert holed.predictors == off.predictors == dict.fromkeys(whole.predictors)
    assert [whole] == measure(raster, [east])


def test_outlines_that_are_all_off_the_image_are_refused_with_both_places(raster):
    with pytest.raises(InputError, match=r"far is off the orthomosaic, at x 5.00.*covers x 0.00"):
        measure(raster, [FAR])


def test_a_dsm_of_another_place_or_a_picture_is_refused(raster, tmp_path):
    away = write_dsm(tmp_path / "dsm.tif", LEAVES, transform=Affine.translation(9, 0) @ PLACED)
    with pytest.raises(InputError, match="does not fit the orthomosaic: they do not overlap"):
        measure(raster, [WHOLE], dsm=away)
    with pytest.raises(InputError, match="is a picture"):
        measure(raster, [WHOLE], dsm=raster)


@pytest.mark.parametrize(("shift_m", "note"), [(0.035, "does not fit"), (0.2, "has none for most")])
def test_a_shifted_dsm_gives_no_heights_and_says_why(raster, tmp_path, shift_m, note):
    shifted = Affine.translation(shift_m, 0) @ PLACED
    [pot] = measure(raster, [WHOLE], dsm=write_dsm(tmp_path / "d.tif", LEAVES, transform=shifted))
    assert pot.predictors["height_mean"] is None
    assert pot.predictors["count"] == 9
    assert note in pot.notes[0]


def test_a_shifted_dsm_is_noticed_under_otsus_mask_too(raster, tmp_path):
    dsm = write_dsm(tmp_path / "d.tif", LEAVES, transform=Affine.translation(0.035, 0) @ PLACED)
    assert "does not fit" in measure(raster, [WHOLE], dsm=dsm, method="otsu")[0].notes[0]


def test_heights_that_cannot_be_are_noted(raster, tmp_path):
    in_mm = write_dsm(tmp_path / "mm.tif", LEAVES, height_m=50)
    assert "in metres" in measure(raster, [WHOLE], dsm=in_mm)[0].notes[0]
    surface, flat = write_dsm(tmp_path / "s.tif", LEAVES), write_dsm(tmp_path / "f.tif", discs([]))
    assert "below the terrain" in measure(raster, [WHOLE], dsm=flat, dtm=surface)[0].notes[0]


@pytest.mark.parametrize("fill", [0, 1, (-0.0004, 0, 0, 0.0001)])
def test_a_hole_that_is_not_marked_as_no_data_is_not_measured(tmp_path, fill):
    light = painted((LEAVES, "green"))
    light[:120] = fill
    [pot] = measure(write(tmp_path / "hole.tif", light), [WHOLE])
    assert "plain black or white over 50%" in pot.reason
    assert not pot.predictors


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda light: light / 5000, "is black"),
        (lambda light: light * 40, "overexposed"),
        (lambda light: light[..., [0, 0, 0]], "no colour"),
    ],
)
def test_a_spoilt_photo_is_no_dead_pot(spoil, reason):
    pot = measure_photo(as_photo(spoil(painted((LEAVES, "green")))))
    assert reason in pot.reason
    assert not pot.predictors


def test_areas_are_true_on_a_map_in_feet_or_in_web_mercator(tmp_path):
    light = painted((LEAVES, "green"))
    for crs, per_m, origin in (("EPSG:2263", 3.28083, (1e6, 2e5)), ("EPSG:3857", 2, (0, 8399738))):
        frame = Affine.translation(*origin) @ Affine.scale(per_m)
        raster = write(tmp_path / "pot.tif", light, transform=frame @ PLACED, crs=crs)
        [pot] = measure(raster, [WHOLE.at(WHOLE.xy * per_m + origin)], method="none")
        assert pot.predictors["area"] == pytest.approx(240**2, rel=0.01)


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_a_tiff_with_no_georeference_takes_outlines_in_pixels_but_no_dsm(tmp_path):
    raster = write(tmp_path / "pot.tif", painted((LEAVES, "green")), transform=None)
    top = WHOLE.at(WHOLE.xy * (1000, 330))
    assert measure(raster, [top])[0].predictors["count"] == 3
    with pytest.raises(InputError, match="no georeference"):
        measure(raster, [top], dsm=write_dsm(tmp_path / "dsm.tif", LEAVES))


def test_a_photo_gives_the_shares_of_yellow_and_dead_tissue():
    light = painted((LEAVES, "green"), (discs(PLACES[:2]), "yellow"), (discs(PLACES[8:]), "dead"))
    found = measure_photo(as_photo(light)).predictors
    shares = [found[f"{kind}_share"] for kind in ("yellow", "dead", "discoloured")]
    assert shares == pytest.approx([200 / 9, 100 / 9, 300 / 9], abs=3)
    assert found["cover"] == pytest.approx(100 * LEAVES.mean(), rel=0.1)


def test_two_plants_that_touch_are_counted_as_two():
    light = painted((discs([*PLACES, (64, 45)]), "green"))
    assert measure_photo(as_photo(light)).predictors["count"] == 10


def test_a_rendered_benchs_pots_have_their_true_area_and_height():
    bench = overhead_bench()
    raster, pictures = bench.folder / "orthomosaic.tif", {}
    outlines = read_outlines(files_beside(bench.folder / "pots.geojson"), raster)
    pots = measure(raster, outlines, dsm=bench.folder / "dsm.tif", shown=pictures.__setitem__)
    areas = [(p.predictors["area"], 1e6 * float(bench.pots[p.name]["leaf_area_m2"])) for p in pots]
    assert np.corrcoef(np.transpose(areas))[0, 1] > 0.97
    assert [found for found, true in areas if not true] == [0]
    for pot in pots:
        assert pictures[pot.name].mask.any() == bool(pot.predictors["area"])
        if pot.predictors["area"] > 1000:
            true_mm = 1000 * float(bench.pots[pot.name]["plant_height_m"])
            assert pot.predictors["height_mean"] == pytest.approx(true_mm, abs=6)
