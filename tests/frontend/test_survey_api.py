import json
import math

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from imaging.cameras.photos import decode_photo
from imaging.photogrammetry.planning import read_rig
from imaging.tasks import reconstruct_survey
from tests.benches import small_bench
from tests.pictures import plain_jpeg
from tests.surveys import RIG, geotiff, run_job, sha256, upload

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_block_is_reconstructed_marked_and_reconstructed_again(api, manager, trial):
    bench = small_bench()
    created = api("post", f"trials/{trial.pk}/surveys", {"date": "2026-09-08"}, 201)
    survey = f"surveys/{created['id']}"
    for path in sorted(bench.images.iterdir())[:6]:
        data = path.read_bytes()
        asked = {"name": path.name, "parts": [sha256(data)]}
        for part in api("post", f"{survey}/uploads", asked, 202)["missing"]:
            api("put", f"{survey}/parts/{part}", data, 204, content_type="application/octet-stream")
        api("post", f"{survey}/uploads", asked, 201)

    def reconstructed():
        reconstruct_survey(api("post", f"{survey}/reconstructions", {}, 202)["id"])
        assert api("get", f"jobs/{api('get', survey)['job']}")["error"] == ""
        return api("get", f"reconstructions/{api('get', survey)['reconstruction']}")

    first = reconstructed()
    assert "Nothing gives the survey a scale" in first["verdict"]
    assert [product["name"] for product in first["products"]] == ["orthomosaic.tif", "report.json"]
    page = manager.get(reverse("reconstruction", args=[first["id"]])).text
    assert first["verdict"] in page
    assert 'id="scale"' not in page

    # Coded targets stand in for the ends of a tape, since their true places are known.
    truth = {target["label"]: target["xyz"] for target in bench.truth["targets"]}
    ends = sorted(first["report"]["targets"], key=lambda target: -len(target["marks"]))[:2]
    for label, end in zip((MARKUP, "B"), ends, strict=True):
        target = api("post", f"{survey}/targets", {"label": label}, 201)
        seen = {mark["image"]: {"x": mark["x"], "y": mark["y"]} for mark in end["marks"]}
        clicks = [{"label": label, "image": name} | seen[name] for name in sorted(seen)]
        api("post", f"{survey}/marks", [clicks[0], clicks[-1]], 204)
        sightings = {s["photo"]["name"]: s for s in api("get", f"targets/{target['id']}")}
        for click in clicks[1:-1]:
            assert sightings[click["image"]]["predicted"] == pytest.approx(
                seen[click["image"]], abs=1
            )
    metres = math.dist(*(truth[end["label"].split()[-1]] for end in ends))
    api("post", f"{survey}/distances", {"start": MARKUP, "end": "B", "metres": metres}, 201)
    (stale,) = api("get", f"{survey}/reconstructions")
    assert stale["changes"] == ["the marks", "the known distances"]

    second = reconstructed()
    assert (second["report"]["reference"], second["changes"]) == ("distances", [])
    assert second["report"]["gsd_m"] == pytest.approx(4 * 0.00069, rel=0.1)
    for product in second["products"]:
        response = manager.get(reverse("api:product", args=[second["id"], product["name"]]))
        assert response.streaming
        assert sha256(response.getvalue()) == product["sha256"]
    for name, pk in (
        ("reconstruction", second["id"]),
        ("survey", created["id"]),
        ("marking", created["id"]),
    ):
        page = manager.get(reverse(name, args=[pk])).text
        assert MARKUP not in page
        assert "&lt;img src=x" in page


def test_an_import_is_shown_and_tiled(api, manager, people, survey):
    body = {"file": SimpleUploadedFile("odm_orthophoto.tif", geotiff()), "role": "orthomosaic"}
    api("post", f"surveys/{survey.pk}/files", body, 201, format="multipart")
    result = run_job(people.manager, survey, "import").reconstruction
    page = manager.get(reverse("reconstruction", args=[result.pk])).text
    assert "Add a surface model" in page
    assert "400 × 300 px" in page
    tiles = f"reconstructions/{result.pk}/tiles"
    assert decode_photo(api("get", f"{tiles}/orthomosaic/0/1/1"), "tile").shape == (256, 256, 3)
    stretched = api("get", f"{tiles}/orthomosaic/0/0/0?low=0&high=1")
    assert decode_photo(stretched, "tile").min() == 255
    api("get", f"{tiles}/orthomosaic/0/0/0?low=1", status=400)
    api("get", f"{tiles}/heights/0/0/0", status=404)
    api("get", f"reconstructions/{result.pk}/products/dsm.tif", status=404)


def test_a_crop_is_cut_from_the_photo_as_stored(api, people, survey):
    photo = upload(people.manager, survey, "1.jpg", plain_jpeg())
    crop = decode_photo(api("get", f"survey-files/{photo.pk}/picture/crop?left=40&top=10"), "crop")
    expected = decode_photo(plain_jpeg(), "photo")[10:, 40:].astype(int)
    assert abs(crop[:80, :80] - expected).mean() < 10
    assert crop[100:].max() == 0


def test_a_plan_gives_the_figures_of_the_paper_s_rig(api):
    plan = api("post", "planning?strips=2", RIG)
    assert plan["sigma_z_m"] == pytest.approx(0.00259, abs=1e-5)
    assert (plan["forward_overlap"], plan["side_overlap"]) == pytest.approx(
        (0.903, 0.928), abs=1e-3
    )
    assert plan["positions"][5] == pytest.approx([0.2, 0.8, 1.5])
    assert "height_m must be" in api("post", "planning", RIG | {"height_m": 0}, 400)["detail"]
    assert api("get", "planning/cameras")[0]["preset"] == "survey3w"
    assert api("get", "planning/targets.pdf?count=1&side_mm=50").startswith(b"%PDF")


def test_the_planning_page_gives_back_a_survey_s_rig_unchanged(api, manager, survey):
    camera = {"name": MARKUP, "width_px": 6000, "height_px": 4000, "pixel_um": 3.9, "focal_mm": 24}
    rig = RIG | {
        "camera": camera | {"exposure_s": 1 / 60},
        "origin_m": [-0.7, 0],
        "serpentine": False,
    }
    api("put", f"surveys/{survey.pk}/rig", rig)
    page = manager.get(reverse("survey-rig", args=[survey.pk]))
    assert MARKUP not in page.text
    typed = {name: value or "" for name, value in page.context["form"].data.items()}
    saved = manager.get(reverse("planning"), typed | {"download": "rig"}).content
    assert read_rig(saved, "saved") == read_rig(json.dumps(rig).encode(), "given")
    for change, message in [
        ({"focal_mm": ""}, "“Focal length, mm” must be a number from 0.5 to 2000."),
        ({"speed_m_s": "fast"}, "Speed, m/s: “fast” is not a number."),
    ]:
        assert message in manager.get(reverse("planning"), typed | change).text
