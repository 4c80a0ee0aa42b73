"""From an uploaded dataset to a promoted detector, with a real worker and real training."""

from playwright.sync_api import expect

from imaging.cameras.photos import encode_jpeg
from tests.pictures import rendered
from tests.studios import zip_of


def boxed_files():
    files = {"data.yaml": "names: [HELAN]"}
    for n, split in enumerate(("train", "tune", "val")):
        photo = rendered(seed=n, width=300, plants=3)
        files[f"images/{split}/{n}.jpg"] = encode_jpeg(photo.pixels)
        files[f"labels/{split}/{n}.txt"] = "\n".join(
            f"0 {(x0 + x1) / 600} {(y0 + y1) / 400} {(x1 - x0) / 300} {(y1 - y0) / 200}"
            for x0, y0, x1, y1 in (plant.box for plant in photo.plants)
        )
    return files


def test_a_detector_is_trained_for_a_new_crop_promoted_and_removed(server, sign_in, look):
    plan = {"title": "New crop", "crop": "HELAN", "treatments": ["A", "B"], "blocks": 2}
    trial = server.api("POST", "trials", json=plan | {"application_date": "2026-09-01"})["id"]
    page = sign_in()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name="Models").click()
    page.get_by_role("link", name="Upload a dataset").click()
    file = {"name": "Boxes.zip", "mimeType": "", "buffer": zip_of(boxed_files()).read()}
    page.get_by_label("ZIP file").set_input_files(file)
    page.get_by_role("button", name="Upload").click()
    page.get_by_role("link", name="See the dataset").click()

    page.get_by_role("link", name="Train a model").click()
    page.locator("summary").click()
    for preset, tile_px in (("The paper's", "2048"), ("Standard", "320")):
        page.get_by_label(preset).check()
        expect(page.locator("[name=tile_px]")).to_have_value(tile_px)
    for name, value in {"tile_px": "64", "batch": "2", "epochs": "1"}.items():
        page.locator(f"[name={name}]").fill(value)
    page.get_by_role("button", name="Train").click()
    page.get_by_role("link", name="See the model").click(timeout=300_000)
    expect(page.get_by_role("heading", name="Confusion matrix")).to_be_visible()

    page.get_by_role("button", name="Promote").click()
    expect(page.get_by_text("In use in 1 of your trials")).to_be_visible()
    assert page.url.endswith(f"/{server.api('GET', f'trials/{trial}/models')['detector']}/")
    page.set_viewport_size({"width": 390, "height": 800})
    look(page, "model-phone")
    page.get_by_role("button", name="Go back to the model before").click()
    expect(page.get_by_text("In use in")).to_have_count(0)
    page.get_by_role("button", name="Remove this version").click()
    page.wait_for_url("/models/")
    assert {each["origin"] for each in server.api("GET", "models")} == {"shipped"}
