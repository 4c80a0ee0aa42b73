import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import rasterio
from PIL import ExifTags, Image
from rasterio import Affine

from imaging.radiometry import PROFILES, PanelError, Profile, calibrate, panel_picture
from tests.imaging.radiometry.charts import (
    GREYS,
    SURFACES,
    area,
    counts,
    light,
    mean,
    patches,
    read,
    write,
)
from trials.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
PIXELS = Affine.identity()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out/reflectance.tif"


@pytest.fixture
def calibrated(tmp_path, out):
    def run(values, outlined=None, **options):
        raster = write(tmp_path / "in.tif", counts(values))
        return calibrate(raster, out, patches=outlined or patches(), **options)

    return run


def photo(path, values, orientation=1):
    exif, tag = Image.Exif(), ExifTags.Base
    exif.update({tag.Make: "MAPIR", tag.Model: "Survey3W_RGN", tag.Orientation: orientation})
    pixels = counts(values ** (1 / 2.2), "uint8").transpose(1, 2, 0)
    Image.fromarray(pixels).save(path, quality=100, subsampling=0, exif=exif)
    return path


def test_the_default_profile_unmixes_and_is_named(calibrated, out):
    result = calibrated(light())
    assert mean(out, "leaf") == pytest.approx(SURFACES["leaf"], abs=3e-4)
    assert "MAPIR Survey3 RGN" in result.method
    assert (result.unmixing, result.notes) == ("profile", ())
    assert json.loads(json.dumps(result.as_json())) == result.as_json()


def test_references_correct_a_profile_that_is_wrong(calibrated, out):
    calibrated(light(cross_talk=1))
    assert mean(out, "brown")[0] > SURFACES["brown"][0] + 0.02
    result = calibrated(light(cross_talk=1), references=patches(["leaf", "green"]))
    assert mean(out, "brown") == pytest.approx(SURFACES["brown"], abs=5e-4)
    assert result.cross_talk["red"]["nir"] == pytest.approx(1, abs=0.002)
    assert (result.unmixing, result.notes) == ("references", ())
    assert "only part" in calibrated(light(), references=patches(["leaf"])).notes[0]


def test_the_grid_and_the_gaps_are_kept_across_windows(tmp_path, out):
    values = np.tile(counts(light()), (1, 4, 18))
    values[:, 500:530, 4090:4100] = 0
    values[0, 0, 0] = 0
    calibrate(write(tmp_path / "in.tif", values, nodata=0), out, patches=patches())
    with rasterio.open(tmp_path / "in.tif") as before, rasterio.open(out) as after:
        assert (after.transform, after.crs) == (before.transform, before.crs)
        assert (after.dataset_mask() == before.dataset_mask()).all()
        assert after.descriptions == before.descriptions
    reflectance = read(out)
    assert reflectance.mask.sum() == 3 * 300
    assert (reflectance[:, -160:, -240:] == reflectance[:, 160:320, :240]).all()


def test_an_imported_8_bit_orthomosaic_is_linearised_and_renamed_by_the_profile(tmp_path, out):
    alpha = np.full((1, 160, 240), 255, np.uint8)
    alpha[:, :5] = 0
    values = np.vstack([counts(light() ** (1 / 2.2), "uint8"), alpha])
    raster = write(tmp_path / "in.tif", values, None, photometric="RGB", alpha="YES")
    result = calibrate(raster, out, patches=patches(), profile=PROFILES["survey3-rgn"])
    assert (result.bands, result.curve) == (("red", "green", "nir"), "gamma 2.2")
    assert mean(out, "leaf") == pytest.approx(SURFACES["leaf"], abs=0.01)
    assert read(out).mask.sum() == 3 * 5 * 240


def test_floats_are_not_unmixed_unasked_and_nan_is_a_gap(tmp_path, out):
    values = light(cross_talk=0, exposure=700).astype(np.float32)
    values[1, :2] = np.nan
    result = calibrate(write(tmp_path / "in.tif", values), out, patches=patches())
    assert result.unmixing == "none"
    assert mean(out, "leaf") == pytest.approx(SURFACES["leaf"], abs=2e-4)
    assert read(out).mask.sum() == 3 * 2 * 240


def test_a_grey_panel_serves_for_blue_and_says_so(tmp_path, out):
    raster = write(tmp_path / "in.tif", counts(light(0)[[0, 1, 1]]), ("red", "green", "blue"))
    assert "no blue reflectance" in calibrate(raster, out, patches=patches()).notes[0]
    with pytest.raises(InputError, match="“leaf” has no reflectance for “blue”"):
        calibrate(raster, out, patches=patches(["white", "leaf"]))


def test_one_patch_gives_a_line_through_zero_and_no_error(calibrated, out):
    result = calibrated(light(), patches(["white"]))
    assert mean(out, "leaf") == pytest.approx(SURFACES["leaf"], abs=0.005)
    assert (result.loo_mae, result.lines[0].offset) == (None, 0)
    assert "through zero" in result.notes[1]


def test_a_saturated_patch_is_left_out_and_named(calibrated, out):
    result = calibrated(light(exposure=0.9))
    assert [point.used for point in result.lines[0].points] == [False, True, True, True]
    assert "left out of the fit: “white”" in result.notes[0]
    assert result.saturated_share == pytest.approx(900 / 160 / 240, rel=0.5)
    assert mean(out, "leaf") == pytest.approx(SURFACES["leaf"], abs=0.001)


def dimmed(where, factor):
    values = light()
    values[where] *= factor
    return values


@pytest.mark.parametrize(
    ("values", "outlined", "cause"),
    [
        (light(exposure=2.2), patches(), "saturated in “white”, “light grey”"),
        (dimmed(np.s_[2], 0.01), patches(), "no near-infrared signal"),
        (dimmed(np.s_[:, :65], 0.6), patches(), "“white” is uneven: it is partly shaded"),
        (dimmed(area("white"), 0.6), patches(), "off a straight line. Part of the panel is shaded"),
        (dimmed(np.s_[:, 40:90, :130], 0.3), patches(), "The panel is shaded"),
        (light(), patches(shift=(12, 0)), "misplaced and crosses an edge"),
        (light(), patches(shift=(0, 50)), "not on the panel"),
        (light(), patches(shift=(30, 0)), "misplaced"),
        (light(), patches(shift=(0, 500)), "off the image"),
        (light(), patches(transform=PIXELS), "off the image"),
        (light(), patches(["black"]), "too dark"),
        (light() ** (1 / 2.2), patches(), "wrong curve"),
        (dimmed(np.s_[:2], 0.4), patches(), "cross-talk is too strong"),
    ],
)
def test_a_bad_panel_is_refused_with_its_cause_and_a_picture(
    calibrated, tmp_path, out, values, outlined, cause
):
    out.parent.mkdir()
    out.write_text("earlier")
    with pytest.raises(PanelError, match=cause) as refusal:
        calibrated(values, outlined)
    assert [patch.outline for patch in refusal.value.patches] == [p.outline for p in outlined]
    assert [path.read_text() for path in out.parent.iterdir()] == ["earlier"]
    png = np.frombuffer(panel_picture(tmp_path / "in.tif", outlined), np.uint8)
    outline = (cv2.imdecode(png, cv2.IMREAD_COLOR_RGB) == (255, 0, 200)).all(axis=2)
    assert outline.any() == (cause != "off the image")


def test_cancelling_leaves_no_file(calibrated, out):
    def progress(stage, share):
        if share == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        calibrated(light(), progress=progress)
    assert not list(out.parent.iterdir())


def test_what_cannot_be_calibrated_gets_a_message(calibrated, tmp_path, out):
    calibrated(light())
    raster, again = tmp_path / "in.tif", tmp_path / "again.tif"
    (tmp_path / "cut.tif").write_bytes(raster.read_bytes()[:100_000])
    (tmp_path / "text.tif").write_text("no image")
    misspelt = Profile("Ours", cross_talk={"red": {"nri": 1}})
    for given, to, options, cause in (
        (out, again, {}, "already reflectance"),
        (raster, raster, {}, "would replace"),
        (raster, again, {"patches": None}, "No reflectance panel was found"),
        (raster, again, {"profile": misspelt}, "unmixes “nri”"),
        (raster, again, {"references": patches(["white"])}, "its own name"),
        (raster, again, {"flat": out}, "not an orthomosaic"),
        (tmp_path / "cut.tif", again, {}, "cut short"),
        (tmp_path / "text.tif", again, {}, "is not a JPEG"),
    ):
        with pytest.raises(InputError, match=cause):
            calibrate(given, to, **{"patches": patches()} | options)


def test_a_photos_vignetting_is_divided_out_by_a_flat_photo_or_the_profile(tmp_path, out):
    y, x = np.mgrid[-79.5:80, -119.5:120] / np.hypot(80, 120)
    falloff = 0.7 ** (x * x + y * y)
    shot, outlined = photo(tmp_path / "a.jpg", light() * falloff), patches(GREYS, PIXELS)
    assert "Vignetting was not corrected" in calibrate(shot, out, patches=outlined).notes[0]
    assert mean(out, "leaf")[2] > SURFACES["leaf"][2] + 0.05
    for options in (
        {"flat": photo(tmp_path / "flat.jpg", np.full((3, 1, 1), 0.6) * falloff)},
        {"profile": replace(PROFILES["survey3-rgn"], corner_brightness=0.7)},
    ):
        assert not calibrate(shot, out, patches=outlined, **options).notes
        assert mean(out, "leaf") == pytest.approx(SURFACES["leaf"], abs=0.012)
    with pytest.raises(InputError, match="one plain sheet"):
        calibrate(shot, out, patches=outlined, flat=shot)


def test_outlines_on_a_turned_photo_are_in_its_upright_pixels(tmp_path, out):
    shot = photo(tmp_path / "a.jpg", np.rot90(light(), axes=(1, 2)), orientation=6)
    calibrate(shot, out, patches=patches(GREYS, PIXELS))
    assert mean(out, "leaf") == pytest.approx(SURFACES["leaf"], abs=0.012)


def test_a_raw_is_read_with_the_tags_of_the_jpg_that_follows_it(tmp_path, out):
    red, green, nir = np.rint(120 + 3975 * light()).astype(int)
    green[::2, ::2], green[1::2, 1::2] = red[::2, ::2], nir[1::2, 1::2]
    first, second = green.reshape(-1, 2).T
    packed = np.column_stack([first & 255, first >> 8 | (second & 15) << 4, second >> 4])
    raw = tmp_path / "2024_0308_100000_001.RAW"
    raw.write_bytes(packed.astype(np.uint8).tobytes())
    with pytest.raises(InputError, match="lacks the Survey3 JPG"):
        calibrate(raw, out, patches=patches(GREYS, PIXELS))
    photo(tmp_path / "2024_0308_100002_002.JPG", 0 * light())
    assert calibrate(raw, out, patches=patches(GREYS, PIXELS)).curve == "linear"
    assert mean(out, "leaf") == pytest.approx(SURFACES["leaf"], abs=0.002)
